package machine

import "time"

// A budget is an allowance of CPU, and the running total spent against it.
type budget struct {
	name   string
	cores  float64       // above zero
	period time.Duration // over which the kernel enforces it, if it does
	used   time.Duration
}

// A meter turns a budget's running total into shares.
type meter struct{ counted time.Duration }

// share returns the part of the budget that was spent over elapsed.
//
// A throttled cgroup spends its quota in a burst at the start of each period,
// so readings 2.5 periods apart see 1.2 and 0.8 in turn. The excess, up to one
// period's worth, is left for the next reading; cutting it off would make a
// saturated container read 0.9.
func (m *meter) share(b budget, elapsed time.Duration) float64 {
	spent, allowed := float64(b.used-m.counted), b.cores*float64(elapsed)
	m.counted = b.used - time.Duration(min(max(spent-allowed, 0), b.cores*float64(b.period)))
	return min(spent/allowed, 1)
}
