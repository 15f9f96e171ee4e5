package stat

import (
	"slices"
	"time"
)

var bounds = [...]time.Duration{
	500 * time.Microsecond,
	time.Millisecond, 2500 * time.Microsecond, 5 * time.Millisecond,
	10 * time.Millisecond, 25 * time.Millisecond, 50 * time.Millisecond,
	100 * time.Millisecond, 250 * time.Millisecond, 500 * time.Millisecond,
	time.Second, 2500 * time.Millisecond, 5 * time.Second, 10 * time.Second,
}

// A Histogram counts completed calls by response time. Element i holds those
// over bound i-1 and at most bound i; the last holds those over every bound.
type Histogram [len(bounds) + 1]int64

// Bounds returns the upper bounds of a [Histogram], in rising order.
func Bounds() []time.Duration { return slices.Clone(bounds[:]) }

func band(rt time.Duration) int {
	i := 0
	for i < len(bounds) && rt > bounds[i] {
		i++
	}
	return i
}
