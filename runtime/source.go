package sentinel

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"sync/atomic"

	"github.com/sentinel/sentinel/runtime/internal/rulefile"
	"github.com/sentinel/sentinel/runtime/rule"
)

// ErrConflict says that rules were not saved, because someone else changed them.
var ErrConflict = errors.New("sentinel: the rules have changed since they were read")

// A Source keeps a rules document, in the form of sentinel.yaml. See [RulesFrom].
type Source interface {
	// String names the source in [Status], logs and errors.
	String() string
	// Watch runs until ctx ends. From one goroutine, it calls update with the
	// document when it is first read and whenever it may have changed; repeats do
	// no harm. It passes an error while the document cannot be read, and nil, nil
	// if the source has none. It must not modify a document afterwards.
	Watch(ctx context.Context, update func(doc []byte, err error))
	// Save replaces the document if it still is previous, which is nil for none.
	// Otherwise it returns [ErrConflict].
	Save(ctx context.Context, previous, next []byte) error
}

type fileSource struct{ *rulefile.File }

func newFileSource(path string) fileSource { return fileSource{rulefile.New(path)} }

func (f fileSource) Save(ctx context.Context, previous, next []byte) error {
	err := f.File.Save(ctx, previous, next)
	if errors.Is(err, rulefile.ErrChanged) {
		return ErrConflict
	}
	return err
}

// followed is what an engine knows of a source.
type followed struct {
	Source
	optional bool   // it is no failure if its file does not exist
	doc      []byte // its latest; nil if none
	bad      bool   // doc did not load
	trouble  string // why it cannot be read now

	replaced atomic.Pointer[[]byte] // by the latest Save
}

// unchanged reports whether a file holds what it was last known to. News that
// says otherwise was read before a Save, and would undo it for a moment.
func (s *followed) unchanged() bool {
	file, ok := s.Source.(fileSource)
	if !ok || s.doc == nil || s.trouble != "" {
		return false
	}
	doc, err := file.Read()
	return err == nil && bytes.Equal(doc, s.doc)
}

// readFile adds a file as a source, and loads it at once.
func (e *Engine) readFile(path string) (report, error) {
	file := newFileSource(path)
	e.loader.sources = append(e.loader.sources, &followed{Source: file})
	doc, err := file.Read()
	return e.update(len(e.loader.sources)-1, doc, err)
}

// update takes news from the source of the given rank.
func (e *Engine) update(rank int, doc []byte, err error) (report, error) {
	l := &e.loader
	s := l.sources[rank]
	before := s.replaced.Load()
	l.loading.Lock()
	defer l.loading.Unlock()
	_, isFile := s.Source.(fileSource)
	missing := isFile && errors.Is(err, fs.ErrNotExist)
	// News that waited for a Save, and tells of what that replaced, would undo it.
	replaced := s.replaced.Load()
	overtaken := replaced != before && err == nil && bytes.Equal(doc, *replaced)
	switch {
	case rank < l.rank, missing && s.optional, err != nil && err.Error() == s.trouble, overtaken, s.unchanged():
		return silent, nil
	case err != nil:
		if s.trouble = err.Error(); missing {
			s.doc, s.bad = nil, false
			if l.hint != "" && l.rank < 0 {
				err = fmt.Errorf("%w (%s)", err, l.hint)
			}
		}
		return e.fail(s, fmt.Errorf("sentinel: reading rules: %w", err))
	case s.trouble == "" && (doc == nil) == (s.doc == nil) && bytes.Equal(doc, s.doc):
		return silent, nil
	}
	s.doc, s.bad, s.trouble = doc, false, ""
	if doc == nil {
		l.forgive(s)
		return silent, nil
	}
	file, err := rule.Parse(s.String(), doc)
	if err != nil {
		s.bad = true
		return e.fail(s, err)
	}
	l.rank = rank
	return e.enforce(s, file.Set, doc), nil
}

// Save checks a rules document, saves it to where the engine's rules come from,
// and puts it in force. If any of that fails, nothing changes. With no file or
// source behind the engine, it only loads.
//
// Version is that of the [Engine.Document] that was edited. The error is
// [ErrConflict] if someone else has changed the rules since, and [rule.Errors]
// if the document is bad.
func (e *Engine) Save(ctx context.Context, version string, doc []byte) error {
	report, err := e.save(ctx, version, bytes.Clone(doc))
	report()
	return err
}

func (e *Engine) save(ctx context.Context, version string, doc []byte) (report, error) {
	l := &e.loader
	l.loading.Lock()
	defer l.loading.Unlock()
	if _, current := e.Document(); version != current {
		return silent, ErrConflict
	}
	file, err := rule.Parse(givenName, doc)
	if err != nil {
		return silent, err
	}
	s := l.savesTo()
	if s != nil {
		if s.bad && len(bytes.TrimSpace(s.doc)) > 0 {
			return silent, fmt.Errorf("%w: %s holds an edit that did not load, which saving would lose; mend it there", ErrConflict, s)
		}
		if err := s.Save(ctx, s.doc, doc); err != nil {
			return silent, err
		}
		s.replaced.Store(new(s.doc))
		s.doc, s.bad, s.trouble = doc, false, ""
		l.rank = len(l.sources) - 1
	}
	return e.enforce(s, file.Set, doc), nil
}
