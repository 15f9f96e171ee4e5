// Package stat counts calls in sliding windows.
//
// Time is an argument: a duration since any fixed epoch, never negative. The
// package reads no clock and starts no goroutine.
package stat

import "time"

// Layout divides time into a ring of Count buckets, each Length long.
type Layout struct {
	Length time.Duration
	Count  int
}

// ID numbers the bucket that holds t, counting from the epoch.
func (l Layout) ID(t time.Duration) int64 { return int64(t / l.Length) }

// Start is when the bucket that holds t begins.
func (l Layout) Start(t time.Duration) time.Duration { return t - t%l.Length }

// Index is the place in the ring of the bucket that holds t.
func (l Layout) Index(t time.Duration) int { return int(l.ID(t) % int64(l.Count)) }

// oldest is the start of the oldest bucket that the ring covers at t.
func (l Layout) oldest(t time.Duration) time.Duration {
	return l.Start(t) - time.Duration(l.Count-1)*l.Length
}
