package limits

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"time"
)

const (
	heartbeat    = time.Second          // between probes while no call asks; also how long one may take
	firstPause   = 5 * time.Millisecond // between probes in an outage, doubling
	longestPause = 250 * time.Millisecond
	maxProbes    = 4                // a hung Redis holds no more than this many
	warnEvery    = 10 * time.Second // keeps a flapping connection from flooding the log
)

// An outage is why the store is away.
type outage struct {
	err error
	key string // the one that failed, so that its node in a Cluster is the one probed
}

// closed is the outage of a store that no engine runs any more.
var closed = &outage{err: errors.New("redis: the engine is closed")}

func noAnswer(within time.Duration) error { return fmt.Errorf("no answer within %v", within) }

// Err implements [sentinel.Store].
func (s *Store) Err() error {
	if o := s.outage.Load(); o != nil {
		return o.err
	}
	return nil
}

func (s *Store) stopped() bool { return s.outage.Load() == closed }

// fail begins an outage, or brings its cause up to date, and returns the error for callers.
func (s *Store) fail(key string, cause error) error {
	o := &outage{fmt.Errorf("redis: %w", cause), key}
	if was := s.outage.Load(); was != closed && s.outage.CompareAndSwap(was, o) && was == nil {
		select {
		case s.failed <- struct{}{}:
		default:
		}
	}
	return o.err
}

// Run implements [sentinel.Store]. It finds outages that no call has met, and ends them.
func (s *Store) Run(ctx context.Context, log *slog.Logger) {
	s.attach()
	defer s.detach()
	journal := journal{log: log}
	for pause := firstPause; ctx.Err() == nil; {
		s.check(ctx)
		err := s.Err()
		journal.note(err)
		if err == nil {
			// Probing at once keeps the outage short when it was only one slow reply.
			sleep(ctx, heartbeat, s.failed)
			journal.note(s.Err())
			pause = firstPause
		} else {
			// The jitter spreads a fleet's probes over a Redis that has just come back.
			sleep(ctx, pause+rand.N(pause), nil)
			pause = min(2*pause, longestPause)
		}
	}
}

func sleep(ctx context.Context, d time.Duration, wake <-chan struct{}) {
	select {
	case <-ctx.Done():
	case <-wake:
	case <-time.After(d):
	}
}

func (s *Store) attach() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.engines++
	s.outage.CompareAndSwap(closed, nil)
}

// detach gives back all unused weight, if no other engine was given the same store.
func (s *Store) detach() {
	s.mu.Lock()
	s.engines--
	reachable := s.engines == 0 && s.outage.Swap(closed) == nil
	s.mu.Unlock()
	if reachable {
		s.settle()
		s.drain()
	}
}

// check probes Redis, unless replies show that it is well.
func (s *Store) check(ctx context.Context) {
	key := s.prefix + "quota1:{}"
	was, began := s.outage.Load(), s.now()
	if was != nil {
		key = was.key
	} else if last := time.Duration(s.answered.Load()); last > 0 && began-last < heartbeat {
		return
	}
	err := s.probe(ctx, key)
	switch {
	case ctx.Err() != nil:
	case err != nil:
		_ = s.fail(key, err)
	case was == nil:
	case s.now()-began > s.patience: // calls would only time out again
		_ = s.fail(key, noAnswer(s.patience))
	case !s.jammed() && s.outage.CompareAndSwap(was, nil):
		s.settle()
	}
}

// jammed reports whether no sender is free, as when all are on dead connections.
func (s *Store) jammed() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.senders == maxSenders
}

// probe takes a lease from a scratch ledger in key's slot. A PING would succeed on
// a Redis that is read-only, out of memory or forbids scripts.
func (s *Store) probe(ctx context.Context, key string) error {
	timeout := max(heartbeat, s.patience)
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	done := make(chan error, 1)
	select {
	case s.probes <- struct{}{}:
	case <-ctx.Done():
		return noAnswer(timeout)
	}
	go func() {
		defer func() { <-s.probes }()
		r := request{terms: terms{maxLimit, time.Millisecond}, life: time.Millisecond, want: 1}
		done <- ledgerScript.Run(ctx, s.client, r.call(key+":probe"))[0].Err()
	}()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return noAnswer(timeout)
	}
}

// A journal logs when outages begin and end.
type journal struct {
	log    *slog.Logger
	away   bool
	warned time.Time
}

func (j *journal) note(err error) {
	switch {
	case err != nil && !j.away && time.Since(j.warned) >= warnEvery:
		j.away, j.warned = true, time.Now()
		j.log.Warn("sentinel: Redis is away; cluster rules use localLimit", "error", err)
	case err == nil && j.away:
		j.away = false
		j.log.Info("sentinel: Redis is back; cluster rules are shared again")
	}
}
