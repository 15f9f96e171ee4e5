// Package rulesource keeps a rules document in a Redis hash.
//
// The hash has the fields "format" (1), "yaml" and "revision", which counts saves.
// A message on the channel that has the hash's name says only that it is worth
// reading: Redis drops messages for a subscriber that is not connected, so the
// hash is also read after every subscription and at intervals.
package rulesource

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/sentinel/sentinel/contrib/sentinelredis/internal/script"
	sentinel "github.com/sentinel/sentinel/runtime"
	"github.com/sentinel/sentinel/runtime/rule"
)

const (
	format = "1"
	// timeout bounds a read or a save, whatever the client's own settings.
	timeout = 3 * time.Second
	// maxRuns bounds the goroutines and connections that a hung Redis can hold.
	maxRuns = 4
)

var (
	//go:embed read.lua
	readSource string
	readScript = script.New(readSource)

	//go:embed save.lua
	saveSource string
	saveScript = script.New(saveSource)
)

// A Source is a [sentinel.Source] on Redis.
type Source struct {
	client redis.UniversalClient
	key    string
	runs   chan struct{} // a token for each script under way

	saved atomic.Pointer[time.Time] // when the latest save succeeded

	pollEvery time.Duration // finds a change whose message was lost
}

// New returns the source for the hash at key. It does no I/O.
func New(client redis.UniversalClient, key string) *Source {
	return &Source{client: client, key: key, runs: make(chan struct{}, maxRuns), pollEvery: 2 * time.Second}
}

func (s *Source) String() string { return "redis:" + s.key }

// Save implements [sentinel.Source].
func (s *Source) Save(ctx context.Context, previous, next []byte) error {
	args := []any{format, next}
	if previous != nil {
		args = append(args, previous)
	}
	reply, err := s.run(ctx, saveScript, args...)
	switch {
	case err != nil:
		return err
	case len(reply) == 2:
		return s.formatError(reply[1])
	case len(reply) == 1 && reply[0] == "saved":
		s.saved.Store(new(time.Now()))
		return nil
	default:
		return sentinel.ErrConflict
	}
}

// A reading is what the hash held at one time. The zero value is no document.
type reading struct {
	fingerprint string
	doc         []byte
	err         error // why what is stored is no document
}

// read returns the hash's content. If the fingerprint is still known, it returns only that.
func (s *Source) read(ctx context.Context, known string) (reading, error) {
	// One byte too many is enough for the engine to refuse an oversized document.
	reply, err := s.run(ctx, readScript, known, rule.MaxBytes+1)
	if err != nil || len(reply) == 0 {
		return reading{}, err
	}
	r := reading{fingerprint: reply[0]}
	switch {
	case len(reply) == 1:
	case reply[1] != format:
		r.err = s.formatError(reply[1])
	case len(reply) == 2:
		r.err = fmt.Errorf(`%s: the hash has no field "yaml"`, s)
	default:
		r.doc = []byte(reply[2])
	}
	return r, nil
}

func (s *Source) formatError(stored string) error {
	if stored == "" {
		return fmt.Errorf(`%s: the hash has no field "format"; set it to %s`, s, format)
	}
	return fmt.Errorf("%s: stored in format %.20q, but this version of Sentinel knows only format %s", s, stored, format)
}

// run returns when ctx ends, which go-redis by default does not.
func (s *Source) run(ctx context.Context, code script.Script, args ...any) ([]string, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, errNoAnswer)
	defer cancel()
	done := make(chan *redis.Cmd, 1)
	select {
	case s.runs <- struct{}{}:
		go func() {
			defer func() { <-s.runs }()
			done <- code.Run(ctx, s.client, script.Call{Key: s.key, Args: args})[0]
		}()
	case <-ctx.Done():
	}
	select {
	case <-ctx.Done():
		return nil, fmt.Errorf("%s: %w", s, context.Cause(ctx))
	case outcome := <-done:
		reply, err := outcome.StringSlice()
		switch {
		case err == nil:
			return reply, nil
		case strings.Contains(err.Error(), "WRONGTYPE"):
			return nil, fmt.Errorf(`%s: the key must be a hash with the fields "format" and "yaml"`, s)
		default:
			return nil, fmt.Errorf("%s: %w", s, err)
		}
	}
}

var errNoAnswer = errors.New("no answer within " + timeout.String())
