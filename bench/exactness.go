package main

import (
	"context"
	"fmt"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	sentinel "github.com/sentinel/sentinel/runtime"
	"github.com/sentinel/sentinel/runtime/rule"
)

// A doer runs body as a call of a resource, unless that is refused.
type doer func(resource string, body func())

func ourDo(resource string, body func()) {
	_ = sentinel.Do(ctx, resource, func(context.Context) error { body(); return nil })
}

func printExactness() {
	both(rule.Set{Flow: []rule.Flow{{Resource: "edge", Limit: 100}, {Resource: "peak", Concurrency: 4}}})
	header("Exactness", ourName, peerName)
	row("Most calls in one second at a limit of 100", fmt.Sprint(busiestSecond(ourDo)), fmt.Sprint(busiestSecond(peerDo)))
	row("Most calls in flight at a limit of 4, under 64 goroutines", fmt.Sprint(peak(ourDo)), fmt.Sprint(peak(peerDo)))
	fmt.Println()
}

// busiestSecond bursts just before a 500 ms bucket ends, and again as soon as
// that bucket has left a two-bucket window.
func busiestSecond(do doer) (most int) {
	edge := time.Now().Truncate(500 * time.Millisecond).Add(time.Second)
	var starts []time.Time
	for _, after := range []time.Duration{-20, 520, 1020} {
		time.Sleep(time.Until(edge.Add(after * time.Millisecond)))
		for range 300 {
			do("edge", func() { starts = append(starts, time.Now()) })
		}
	}
	for first, last := 0, 0; last < len(starts); last++ {
		for starts[last].Sub(starts[first]) >= time.Second {
			first++
		}
		most = max(most, last-first+1)
	}
	return most
}

func peak(do doer) int64 {
	var inFlight, most atomic.Int64
	var wg sync.WaitGroup
	end := time.Now().Add(*slice * time.Duration(2**rounds))
	for range 64 {
		wg.Go(func() {
			for time.Now().Before(end) {
				do("peak", func() {
					for n, seen := inFlight.Add(1), most.Load(); n > seen && !most.CompareAndSwap(seen, n); {
						seen = most.Load()
					}
					runtime.Gosched()
					inFlight.Add(-1)
				})
				runtime.Gosched()
			}
		})
	}
	wg.Wait()
	return most.Load()
}
