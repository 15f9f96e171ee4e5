package sentinel_test

import (
	"context"
	"fmt"
	"runtime"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	sentinel "github.com/sentinel/sentinel/runtime"
)

func TestCallsReloadsAndReadsAtOnce(t *testing.T) {
	const rules = `
system: {concurrency: 6, avgRT: 1h}
authority: [{resource: r, deny: [o3]}]
hotParam: [{resource: r, param: id, concurrency: 2, maxKeys: 3}, {resource: r, param: id, limit: 1e6, maxWait: 1ms}]
flow: [{resource: r, concurrency: 4}, {pattern: r, limit: %d, per: 10ms}, {resource: r, perOrigin: true, concurrency: 3}]
breaker: [{resource: r, errorRatio: 0.3, openFor: 1ms, window: 10ms}]`
	r := newRig(t, fmt.Sprintf(rules, 100))
	var inFlight, ran atomic.Int64
	var callers, others sync.WaitGroup
	stop, cancel := context.WithCancel(t.Context())
	for g := range 8 {
		callers.Go(func() {
			for i := range 3000 {
				ctx := sentinel.WithOrigin(r.ctx, "o"+strconv.Itoa((g+i)%12))
				_ = sentinel.Do(ctx, "r", func(context.Context) error {
					defer inFlight.Add(-1)
					assert.LessOrEqual(t, inFlight.Add(1), int64(4))
					runtime.Gosched()
					if ran.Add(1)%5 == 0 {
						return errBoom
					}
					return nil
				}, sentinel.Inbound(), sentinel.IntParam("id", i%7))
			}
		})
	}
	for _, work := range []func(i int){
		func(i int) { assert.NoError(t, r.Load(fmt.Appendf(nil, rules, 50+i%100))) },
		func(int) {
			r.Resource("r")
			r.Tree()
			r.Resources()
			r.System()
			r.Status()
			r.Events()
		},
	} {
		others.Go(func() {
			for i := 0; stop.Err() == nil; i++ {
				work(i)
				runtime.Gosched()
			}
		})
	}
	callers.Wait()
	cancel()
	others.Wait()

	total := r.stats().Total
	assert.Equal(t, ran.Load(), total.Completed)
	assert.EqualValues(t, 8*3000, total.Passed+total.Blocked)
	assert.Zero(t, r.stats().InFlight)
	assert.Zero(t, r.System().Inbound.InFlight)

	// The rules' own gauges are at zero if each, cut to one place, still has it free.
	r.reload(`
system: {concurrency: 1}
hotParam: [{resource: r, param: id, concurrency: 1}]
flow: [{resource: r, concurrency: 1}, {resource: r, perOrigin: true, concurrency: 1}]`)
	for i := range 12 {
		r.from("o"+strconv.Itoa(i)).with(sentinel.Inbound(), sentinel.IntParam("id", i)).expect("P")
	}
}

// Enough calls on enough cores spread a resource over lanes; no count may suffer.
func TestAContendedResourceStaysExact(t *testing.T) {
	const limit = 150_000
	r := newRig(t, fmt.Sprintf("flow: [{resource: r, limit: %d, per: 1h}]\nbreaker: [{resource: r, errorRatio: 0.5}]", limit))
	var wg sync.WaitGroup
	for range 4 {
		wg.Go(func() {
			for range 50_000 {
				_ = r.do(nil)
			}
		})
	}
	wg.Wait()
	stats := r.stats()
	assert.EqualValues(t, limit, stats.Total.Completed)
	assert.EqualValues(t, 50_000, stats.BlockedBy["flow"])
	assert.Greater(t, r.refusal().RetryAfter, 50*time.Minute)
}
