package limit

import "sync/atomic"

// A Gauge counts calls in flight. It is safe for concurrent use.
type Gauge struct{ n atomic.Int64 }

// Take adds a call, unless that would make more than limit.
func (g *Gauge) Take(limit int64) bool {
	for {
		n := g.n.Load()
		if n >= limit {
			return false
		}
		if g.n.CompareAndSwap(n, n+1) {
			return true
		}
	}
}

// Release removes a call.
func (g *Gauge) Release() { g.n.Add(-1) }

// Count is the number of calls in flight.
func (g *Gauge) Count() int64 { return g.n.Load() }
