package sentinel

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/sentinel/sentinel/runtime/rule"
)

// givenName stands for a file's name in the mistakes of a document that came from none.
const givenName = "<rules>"

// A loader knows which rules are in force, and where they come from.
type loader struct {
	sources []*followed // by rank; once one has given good rules, those below it are ignored
	hint    string      // what to add when the file is missing

	loading sync.Mutex // held through a whole load or save
	rank    int        // of the source in force; -1 if none

	mu       sync.Mutex // never held for long
	rules    rule.Set
	doc      []byte
	clusters bool // some rule asks for a store
	status   Status
	blamed   *followed // for status.LastError
}

// A report writes the log lines of a load, once no lock is held.
type report func()

func silent() {}

func (l *loader) init() {
	l.rank, l.doc = -1, rule.Set{}.YAML()
	l.status.Version = versionOf(l.doc)
}

func versionOf(doc []byte) string {
	sum := sha256.Sum256(doc)
	return hex.EncodeToString(sum[:8])
}

func (l *loader) savesTo() *followed {
	if len(l.sources) == 0 {
		return nil
	}
	return l.sources[len(l.sources)-1]
}

// forgive clears the last error if the source was to blame for it.
func (l *loader) forgive(s *followed) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.blamed == s {
		l.status.LastError = nil
	}
}

// Load replaces all rules with those of a sentinel.yaml document, or changes
// nothing and returns [rule.Errors]. Rules that stay keep their counters, queues
// and breaker states. Calls do not wait for a load.
func (e *Engine) Load(doc []byte) error {
	file, err := rule.Parse(givenName, doc)
	if err != nil {
		return e.load(rule.Set{}, nil, err)
	}
	return e.load(file.Set, bytes.Clone(doc), nil)
}

// LoadRules is [Engine.Load] for rules built in Go. It keeps no part of them.
func (e *Engine) LoadRules(rules rule.Set) error {
	if err := rules.Check(); err != nil {
		return e.load(rule.Set{}, nil, err)
	}
	return e.load(rules.Clone(), rules.YAML(), nil)
}

func (e *Engine) load(rules rule.Set, doc []byte, err error) error {
	var done report
	e.loader.loading.Lock()
	if err != nil {
		done, err = e.fail(nil, err)
	} else {
		done = e.enforce(nil, rules, doc)
	}
	e.loader.loading.Unlock()
	done()
	return err
}

// enforce puts checked rules in force. Their source may be nil.
func (e *Engine) enforce(from *followed, rules rule.Set, doc []byte) report {
	e.table.Load(rules.WithDefaults())
	clusters := slices.ContainsFunc(rules.Flow, func(r rule.Flow) bool { return r.Cluster }) ||
		slices.ContainsFunc(rules.HotParam, func(r rule.HotParam) bool { return r.Cluster })
	version, source := versionOf(doc), ""
	message := fmt.Sprintf("rules loaded: %d in force, version %s", rules.Len(), version)
	if from != nil {
		source = from.String()
		message += ", from " + source
	}

	l := &e.loader
	l.mu.Lock()
	l.rules, l.doc, l.clusters = rules, doc, clusters
	s := &l.status
	s.Source, s.Version, s.Rules, s.LoadedAt, s.LastError = source, version, rules.Len(), time.Now(), nil
	s.Loads++
	l.mu.Unlock()

	event := e.feed.publish(Event{Kind: EventLoaded, Message: message})
	return func() {
		event.log(e.Logger())
		if clusters && e.store == nil {
			e.Logger().WarnContext(context.Background(), errNoStore.Error())
		}
	}
}

// fail records an error, and returns it. The source to blame may be nil.
func (e *Engine) fail(blamed *followed, err error) (report, error) {
	l := &e.loader
	l.mu.Lock()
	l.blamed, l.status.LastError, l.status.FailedAt = blamed, err, time.Now()
	l.status.FailedLoads++
	message := "rules not loaded; those in force stay"
	if l.status.Loads == 0 {
		message = "rules not loaded; every call passes"
	}
	l.mu.Unlock()
	event := e.feed.publish(Event{Kind: EventLoadFailed, Err: err, Message: message})
	return func() { event.log(e.Logger()) }, err
}

// Rules returns a copy of the rules in force, as they were given.
func (e *Engine) Rules() rule.Set {
	e.loader.mu.Lock()
	rules := e.loader.rules
	e.loader.mu.Unlock()
	return rules.Clone()
}

// Document returns the text of the rules in force, comments and all, and its
// version, which is a hash of that text.
func (e *Engine) Document() (doc []byte, version string) {
	e.loader.mu.Lock()
	defer e.loader.mu.Unlock()
	return bytes.Clone(e.loader.doc), e.loader.status.Version
}
