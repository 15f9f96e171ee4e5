package sentinel_test

import (
	"context"
	"errors"
	"log/slog"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	sentinel "github.com/sentinel/sentinel/runtime"
	"github.com/sentinel/sentinel/runtime/sentineltest"
)

const ms = time.Millisecond

var errBoom = errors.New("boom")

// A rig is an engine under test. Its calls go to the resource "r".
type rig struct {
	*testing.T
	*sentinel.Engine
	ctx      context.Context
	resource string
	opts     []sentinel.CallOption
	start    time.Time
	log      *logBuffer
}

func newRig(t *testing.T, rules string, opts ...sentinel.Option) rig {
	t.Helper()
	log := new(logBuffer)
	opts = append([]sentinel.Option{sentinel.Logger(slog.New(slog.NewTextHandler(log, nil)))}, opts...)
	engine := sentineltest.Engine(t, rules, opts...)
	return rig{T: t, Engine: engine, ctx: sentinel.WithEngine(t.Context(), engine), resource: "r", start: time.Now(), log: log}
}

// run tests an engine on fake time.
func run(t *testing.T, rules string, test func(r rig), opts ...sentinel.Option) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) { test(newRig(t, rules, opts...)) })
}

func (r rig) on(resource string) rig { r.resource = resource; return r }
func (r rig) from(origin string) rig { r.ctx = sentinel.WithOrigin(r.ctx, origin); return r }
func (r rig) via(entrance string) rig {
	r.ctx = sentinel.WithEntrance(r.ctx, entrance)
	return r
}
func (r rig) with(opts ...sentinel.CallOption) rig { r.opts = opts; return r }
func (r rig) id(value string) rig                  { return r.with(sentinel.StringParam("id", value)) }

// at sleeps until d after the rig was made.
func (r rig) at(d time.Duration) rig {
	time.Sleep(time.Until(r.start.Add(d)))
	return r
}

func (r rig) reload(rules string) {
	r.Helper()
	require.NoError(r, r.Load([]byte(rules)))
}

func (r rig) do(result error) error {
	return sentinel.Do(r.ctx, r.resource, func(context.Context) error { return result }, r.opts...)
}

// expect makes a call for each letter: P succeeds, F is admitted and fails, B is refused.
func (r rig) expect(want string) {
	r.Helper()
	var got strings.Builder
	for _, letter := range want {
		var result error
		if letter == 'F' {
			result = errBoom
		}
		switch err := r.do(result); {
		case errors.Is(err, sentinel.ErrBlocked):
			got.WriteByte('B')
		case err != nil:
			got.WriteByte('F')
		default:
			got.WriteByte('P')
		}
	}
	require.Equal(r, want, got.String(), "at %v", time.Since(r.start))
}

func (r rig) enter() *sentinel.Entry {
	r.Helper()
	entry, err := sentinel.Enter(r.ctx, r.resource, r.opts...)
	require.NoError(r, err)
	return entry
}

func (r rig) refusal() *sentinel.BlockError {
	r.Helper()
	var blocked *sentinel.BlockError
	require.ErrorAs(r, r.do(nil), &blocked)
	return blocked
}

// rush releases n goroutines together, and returns the entries that got in.
func (r rig) rush(n int) []*sentinel.Entry {
	var mu sync.Mutex
	var entries []*sentinel.Entry
	var wg sync.WaitGroup
	gun := make(chan struct{})
	for range n {
		wg.Go(func() {
			<-gun
			if entry, ok := sentinel.TryEnter(r.ctx, r.resource, r.opts...); ok {
				mu.Lock()
				defer mu.Unlock()
				entries = append(entries, entry)
			}
		})
	}
	close(gun)
	wg.Wait()
	return entries
}

func exitAll(entries []*sentinel.Entry) {
	for _, entry := range entries {
		entry.Exit(nil)
	}
}

func (r rig) stats() sentinel.ResourceDetail {
	r.Helper()
	detail, ok := r.Resource(r.resource)
	require.True(r, ok)
	return detail
}

func (r rig) events(kind sentinel.EventKind) []sentinel.Event {
	var events []sentinel.Event
	for _, e := range r.Events() {
		if e.Kind == kind {
			events = append(events, e)
		}
	}
	return events
}

type logBuffer struct {
	mu   sync.Mutex
	text strings.Builder
}

func (b *logBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.Write(p)
}

func (b *logBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.String()
}
