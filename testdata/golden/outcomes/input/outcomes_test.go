package outcomes

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"runtime"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	sentinel "github.com/sentinel/sentinel/runtime"
	"github.com/sentinel/sentinel/runtime/sentineltest"
)

// failures runs call on a new engine, and returns how many of its calls failed.
func failures(t *testing.T, call func(context.Context)) int64 {
	engine := sentineltest.Engine(t, `{}`)
	call(sentinel.WithEngine(t.Context(), engine))
	stats, _ := engine.Resource("it")
	require.Positive(t, stats.Total.Passed)
	require.Zero(t, stats.InFlight)
	return stats.Total.Failed
}

func TestTheTable(t *testing.T) {
	for _, c := range []struct {
		err      error
		failures int64
		fallback bool
	}{
		{nil, 0, false},
		{io.EOF, 0, false},
		{fmt.Errorf("wrapped: %w", fs.ErrNotExist), 0, false},
		{fmt.Errorf("wrapped: %w", &NotFound{}), 0, false},
		{fs.ErrClosed, 1, true},
		{context.DeadlineExceeded, 1, true},
		{context.Canceled, 0, false},
		{&sentinel.BlockError{Resource: "inner"}, 0, true},
	} {
		assert.Equal(t, c.failures, failures(t, func(ctx context.Context) {
			err := Run(ctx, func(context.Context) error { return c.err })
			assert.ErrorIs(t, err, c.err)
			assert.Equal(t, c.fallback, errors.Is(err, errFallback), c.err)
		}), c.err)
	}
	assert.ErrorIs(t, Run(sentineltest.Refuse(t, "it"), nil), errFallback)
}

func TestCancelledWhileWaiting(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithCancel(sentineltest.Rules(t, `flow: [{resource: it, limit: 1, maxWait: 1m}]`))
		require.NoError(t, Run(ctx, func(context.Context) error { return nil }))
		time.AfterFunc(time.Millisecond, cancel)
		assert.Equal(t, context.Canceled, Run(ctx, nil))
	})
}

func TestResultsSetByADefer(t *testing.T) {
	assert.EqualValues(t, 1, failures(t, func(ctx context.Context) {
		n, err := Deferred(ctx)
		assert.Equal(t, 30, n)
		assert.Equal(t, fs.ErrClosed, err)
	}))
}

func TestFailIf(t *testing.T) {
	assert.EqualValues(t, 1, failures(t, func(ctx context.Context) {
		for _, err := range []error{nil, errors.New("trivial"), errors.New("grave")} {
			assert.Equal(t, err, Judged(ctx, err))
		}
	}))
	assert.EqualValues(t, 1, failures(t, func(ctx context.Context) {
		n, _ := Balance(ctx, 5)
		_, why := Balance(ctx, -5)
		assert.Equal(t, 5, n)
		assert.Equal(t, "sentinel: failIf rejected the results of it", why)
	}))
}

func TestAResponseThatIsReplacedIsClosed(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, "later", http.StatusServiceUnavailable)
	}))
	defer server.Close()
	client := server.Client()
	client.Transport.(*http.Transport).MaxConnsPerHost = 1 // an open body would hold up the second call
	client.Timeout = time.Minute
	assert.EqualValues(t, 2, failures(t, func(ctx context.Context) {
		for range 2 {
			req, _ := http.NewRequestWithContext(ctx, http.MethodGet, server.URL, nil)
			_, err := Fetch(client, req) //nolint:bodyclose // the fallback returns none
			assert.ErrorContains(t, err, "failIf rejected")
		}
	}))
}

func explode() { panic("boom") }

func TestPanics(t *testing.T) {
	assert.EqualValues(t, 4, failures(t, func(ctx context.Context) {
		assert.PanicsWithValue(t, "boom", func() { _ = Run(ctx, func(context.Context) error { panic("boom") }) })

		n, err := Recovered(ctx, explode)
		assert.Zero(t, n)
		panicked, ok := errors.AsType[*sentinel.PanicError](err)
		require.True(t, ok)
		assert.Equal(t, "boom", panicked.Value)
		assert.Contains(t, string(panicked.Stack), "explode")

		assert.Equal(t, -1, Quiet(ctx, explode))
		assert.Equal(t, 1, Quiet(ctx, func() {}))

		done := make(chan bool)
		go func() {
			defer close(done)
			Quiet(ctx, runtime.Goexit)
		}()
		<-done
	}))
}

func TestTimeout(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		assert.EqualValues(t, 1, failures(t, func(ctx context.Context) {
			assert.Equal(t, context.DeadlineExceeded, Slow(ctx))
			w := httptest.NewRecorder()
			Serve(w, httptest.NewRequestWithContext(ctx, http.MethodGet, "/", nil))
			assert.Equal(t, "200ms", w.Header().Get("Left"))
		}))
		assert.Equal(t, 1500*time.Millisecond, time.Since(start))
	})
}

func TestContextFromAParameter(t *testing.T) {
	w := httptest.NewRecorder()
	Serve(w, httptest.NewRequestWithContext(sentineltest.Rules(t, `system: {limit: 0}`), http.MethodGet, "/", nil))
	assert.Equal(t, http.StatusTooManyRequests, w.Code)
	Serve(w, nil)

	_, err := Work(&Job{sentineltest.Refuse(t, "it")})
	assert.ErrorIs(t, err, sentinel.ErrBlocked)
	for _, job := range []*Job{nil, {}, {t.Context()}} {
		got, err := Work(job)
		assert.Same(t, job, got)
		assert.NoError(t, err)
	}
}

func TestZeroErrorsOfOtherTypesAreNoErrors(t *testing.T) {
	assert.Zero(t, failures(t, func(ctx context.Context) {
		from, _ := Pointer(ctx, nil)
		assert.Equal(t, "body", from)
		assert.Zero(t, Errno(ctx, 0))
		assert.Zero(t, Validate(ctx))
	}))
	assert.EqualValues(t, 3, failures(t, func(ctx context.Context) {
		from, _ := Pointer(ctx, &NotFound{})
		assert.Equal(t, "fallback", from)
		assert.Equal(t, syscall.EIO, Errno(ctx, syscall.EIO))
		assert.NotZero(t, Validate(ctx, "too long"))
	}))
}

func TestPassingCallsDoNotAllocate(t *testing.T) {
	ctx := sentineltest.Rules(t, `breaker: [{resource: it, errorRatio: 0.5}]`)
	job := &Job{ctx}
	assert.Zero(t, testing.AllocsPerRun(100, func() {
		_ = Judged(ctx, nil)
		_, _ = Balance(ctx, 1)
		_, _ = Recovered(ctx, func() {})
		_, _ = Pointer(ctx, nil)
		_ = Validate(ctx)
		_, _ = Work(job)
	}))
	assert.LessOrEqual(t, testing.AllocsPerRun(100, func() { _ = Run(ctx, func(context.Context) error { return nil }) }), 1.0, "the context escapes")
}
