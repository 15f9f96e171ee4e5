package main

import (
	"fmt"
	"sync/atomic"
	"time"

	sentinel "github.com/sentinel/sentinel/runtime"
)

// printLoading reloads YAML over live resources, while another goroutine calls one of them.
func printLoading() {
	header("Rules reloaded", "Time", "Per rule", "Calls made meanwhile, per ms", "The same with no load")
	for _, n := range []int{1000, 10_000, 100_000} {
		if n > 10_000 && *rounds < 3 {
			break
		}
		resources := append(names("loaded-", n-1), "pass")
		engine, doc := newDefault(sentinel.MaxResources(n)), limitsFor(resources).YAML()
		check(engine.Load(doc))
		for _, name := range resources {
			enter(name)
		}
		var times []time.Duration
		var during, without []int64
		for range min(*rounds, 5) {
			took, rate := whileCalling(func() { check(engine.Load(doc)) })
			_, idleRate := whileCalling(func() { time.Sleep(*slice) })
			times, during, without = append(times, took), append(during, rate), append(without, idleRate)
		}
		took := median(times)
		row(fmt.Sprint(n), took.Round(time.Millisecond).String(), (took / time.Duration(n)).Round(100*time.Nanosecond).String(),
			fmt.Sprint(median(during)), fmt.Sprint(median(without)))
	}
}

func whileCalling(work func()) (took time.Duration, callsPerMs int64) {
	var stop atomic.Bool
	calls := make(chan int64)
	go func() {
		var n int64
		for calls <- 0; !stop.Load(); n++ {
			callPass(0)
		}
		calls <- n
	}()
	<-calls
	start := time.Now()
	work()
	took = time.Since(start)
	stop.Store(true)
	return took, <-calls * int64(time.Millisecond) / int64(took)
}
