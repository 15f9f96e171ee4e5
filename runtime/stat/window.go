package stat

import (
	"cmp"
	"sync"
	"sync/atomic"
	"time"
)

var minute = Layout{Length: time.Second, Count: 60}

// A Window counts calls for the last second, the last minute and all time.
// The zero Window is ready. It is safe for concurrent use, and must not be copied.
//
// Each event is written once, to a running total. The first event past the end
// of a bucket takes a lock and files what the totals have gained under the old
// bucket, in both rings. So no event is ever lost: one that races with a
// rotation, or carries an earlier time, lands in the bucket then open.
type Window struct {
	end     atomic.Int64 // of the open bucket
	passed  atomic.Int64
	elapsed atomic.Int64                   // in the open bucket
	bands   [len(Histogram{})]atomic.Int64 // their sum is Completed

	surplus  atomic.Int64 // weight beyond one per call
	blocked  atomic.Int64
	shadowed atomic.Int64
	failed   atomic.Int64

	// Buckets is the number of buckets in the last second. It must divide 1000,
	// and must not change after the first use. Zero means 2.
	Buckets int

	mu               sync.Mutex
	filed            Counts // the totals when the open bucket began
	seconds, minutes ring
}

func (w *Window) second() Layout {
	count := cmp.Or(w.Buckets, 2)
	return Layout{Length: time.Second / time.Duration(count), Count: count}
}

// Pass counts an admitted call. It reports whether another goroutine counted
// one at the same moment, a sign that the caller should spread its calls over
// several windows.
func (w *Window) Pass(t time.Duration, weight int64) (contended bool) {
	w.reach(t)
	if weight != 1 {
		w.surplus.Add(weight - 1)
	}
	before := w.passed.Load()
	return w.passed.Add(1) != before+1
}

// Block counts a refused call. Its result is like that of [Window.Pass].
func (w *Window) Block(t time.Duration) (contended bool) {
	w.reach(t)
	before := w.blocked.Load()
	return w.blocked.Add(1) != before+1
}

// Shadow counts a call that a shadow rule would have refused.
func (w *Window) Shadow(t time.Duration) {
	w.reach(t)
	w.shadowed.Add(1)
}

// Complete counts the end of a call that took rt.
func (w *Window) Complete(t, rt time.Duration, failed bool) {
	w.reach(t)
	w.bands[band(rt)].Add(1)
	if rt > 0 {
		w.elapsed.Add(int64(rt))
	}
	if failed {
		w.failed.Add(1)
	}
}

func (w *Window) reach(t time.Duration) {
	if int64(t) >= w.end.Load() {
		w.rotate(t)
	}
}

func (w *Window) rotate(t time.Duration) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if int64(t) < w.end.Load() {
		return
	}
	if open := w.open(w.elapsed.Swap(0)); open.Counts != (Counts{}) {
		w.seconds.add(w.second(), open.Start, open.Counts)
		w.minutes.add(minute, open.Start, open.Counts)
		w.filed = w.filed.Plus(open.Counts)
	}
	w.end.Store(int64(w.second().Start(t) + w.second().Length))
}

func (w *Window) open(elapsed int64) Bucket {
	// Read in the reverse of the order of writing, so that Failed <= Completed <= Passed.
	c := Counts{Failed: w.failed.Load()}
	for i := range w.bands {
		c.Completed += w.bands[i].Load()
	}
	c.Shadowed, c.Blocked, c.Passed = w.shadowed.Load(), w.blocked.Load(), w.passed.Load()
	c.Weight = c.Passed + w.surplus.Load()
	c = c.minus(w.filed)
	c.RTSeconds = time.Duration(elapsed).Seconds()
	return Bucket{Start: time.Duration(w.end.Load()) - w.second().Length, Counts: c}
}

// Total returns everything counted so far. Passed less Completed is the number
// of calls in flight.
func (w *Window) Total() Counts {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.filed.Plus(w.open(w.elapsed.Load()).Counts)
}

// Histogram returns the response times of all completed calls.
func (w *Window) Histogram() Histogram {
	var h Histogram
	for i := range h {
		h[i] = w.bands[i].Load()
	}
	return h
}

// Second sums the last second's buckets, the partial one that holds t included.
func (w *Window) Second(t time.Duration) Counts { return w.sum(&w.seconds, w.second().oldest(t)) }

// Minute sums the last minute's buckets, the partial one that holds t included.
func (w *Window) Minute(t time.Duration) Counts { return w.sum(&w.minutes, minute.oldest(t)) }

func (w *Window) sum(r *ring, oldest time.Duration) Counts {
	var c Counts
	w.visit(r, oldest, func(b *Bucket) { c = c.Plus(b.Counts) })
	return c
}

// Seconds returns the last minute as 60 buckets, oldest first. The last holds t.
func (w *Window) Seconds(t time.Duration) []Bucket {
	oldest := minute.oldest(t)
	series := make([]Bucket, minute.Count)
	for i := range series {
		series[i].Start = oldest + time.Duration(i)*minute.Length
	}
	w.visit(&w.minutes, oldest, func(b *Bucket) {
		s := &series[min(int((b.Start-oldest)/minute.Length), len(series)-1)]
		s.Counts = s.Plus(b.Counts)
	})
	return series
}

// visit leaves the rings as they are, so that reading never grows a window.
func (w *Window) visit(r *ring, oldest time.Duration, f func(*Bucket)) {
	w.mu.Lock()
	defer w.mu.Unlock()
	r.since(oldest, f)
	open := w.open(w.elapsed.Load())
	ring{&open}.since(oldest, f)
}
