// Package shed turns away just enough calls to hold a measure of load at its
// threshold, where a plain comparison would flip between all and nothing.
// Time is an argument.
package shed

import (
	"math"
	"sync/atomic"
)

// leastShare keeps some calls coming, so that recovery can be seen.
const leastShare = 0.02

// A float is an atomic float64.
type float struct{ bits atomic.Uint64 }

func (f *float) load() float64   { return math.Float64frombits(f.bits.Load()) }
func (f *float) store(v float64) { f.bits.Store(math.Float64bits(v)) }

// A valve lets through an evenly spread share of the calls.
type valve struct{ flow atomic.Uint64 }

func (v *valve) admit(share float64) bool {
	const whole = 1 << 32
	step := uint64(share * whole)
	after := v.flow.Add(step)
	return after/whole != (after-step)/whole
}

// correction is the factor that moves a measure toward its threshold. A gain
// below 1 goes only part of the way, as measures lag and are noisy.
func correction(threshold, measured, gain float64) float64 {
	return math.Pow(min(max(threshold/measured, 0.25), 4), gain)
}
