// Package circuit is the circuit breaker. Time is an argument.
package circuit

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sentinel/sentinel/runtime/internal/lane"
	"github.com/sentinel/sentinel/runtime/internal/limit"
)

// State is where a breaker stands.
type State int64

// The states.
const (
	Closed State = iota
	Open
	HalfOpen
)

func (s State) String() string { return [...]string{"closed", "open", "half-open"}[s] }

const stateBits = 2

// Config describes a breaker. What makes a result bad is the caller's business.
type Config struct {
	Ratio    float64 // of bad results, that opens it
	Count    int64   // used if Ratio is zero
	MinCalls int64
	Window   time.Duration
	OpenFor  time.Duration
	Probes   int
	Forced   bool // it stays in state Force
	Force    State
	// Changed is called with the breaker's lock held, which keeps changes in order.
	Changed func(from, to State)
}

// A Ticket stands for an admitted call. For an ordinary call it is the phase
// that admitted it; for a probe, the probe's number, negated.
type Ticket int64

// Probe reports whether the call is a probe.
func (t Ticket) Probe() bool { return t < 0 }

type probe struct {
	ticket Ticket
	at     time.Duration
}

// A Breaker is safe for concurrent use. While it is closed, admitting a call
// and counting a good result take no lock.
type Breaker struct {
	// The state, below a count of the changes of state. Results from an earlier
	// phase are dropped.
	phase atomic.Int64
	// Before this time a good result cannot open the breaker, and is only added to good.
	calm  atomic.Int64
	good  lane.Cells
	retry atomic.Int64 // when an open breaker lets a probe through

	mu     sync.Mutex
	config Config
	tally  tally
	opened time.Duration
	probes []probe // in flight, oldest first
	proven int     // probes that came back good
	issued Ticket  // the latest probe
	stale  Ticket  // the latest probe of an earlier phase
}

// Configure must precede the first call. It keeps the state, unless a force is
// set or lifted, and keeps the results so far unless told to forget them.
func (b *Breaker) Configure(c Config, forget bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	lifted := b.config.Forced && !c.Forced
	b.config = c
	b.calm.Store(0)
	if forget || lifted {
		b.clear()
	}
	switch {
	case c.Forced:
		b.retry.Store(int64(limit.Never))
		b.become(c.Force)
	case lifted:
		b.become(Closed)
	default:
		b.retry.Store(int64(b.opened + c.OpenFor))
	}
}

// Retire closes a breaker whose rule is gone, for good.
func (b *Breaker) Retire() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.config.Forced = true
	b.become(Closed)
}

// State is the current state. An open breaker turns half-open at its first probe.
func (b *Breaker) State() State { return stateOf(b.phase.Load()) }

func stateOf(phase int64) State { return State(phase & (1<<stateBits - 1)) }

// EnterClosed admits a call if the breaker is closed. If it fails, call Enter.
func (b *Breaker) EnterClosed() (Ticket, bool) {
	phase := b.phase.Load()
	return Ticket(phase), stateOf(phase) == Closed
}

// Wait returns how long the breaker stays open, or limit.Never.
func (b *Breaker) Wait(now time.Duration) time.Duration {
	if b.State() != Open {
		return 0
	}
	if retry := time.Duration(b.retry.Load()); retry != limit.Never {
		return max(0, retry-now)
	}
	return limit.Never
}

// Enter admits a call, and returns a wait of zero, or refuses it.
func (b *Breaker) Enter(now time.Duration) (t Ticket, wait time.Duration) {
	if wait := b.Wait(now); wait > 0 {
		return 0, wait
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if t, ok := b.EnterClosed(); ok {
		return t, 0
	}
	if wait := b.Wait(now); wait > 0 {
		return 0, wait
	}
	b.become(HalfOpen)
	// A probe that is overdue loses its place, but its result still counts:
	// otherwise calls that take longer than OpenFor could never close the breaker.
	b.probes = slices.DeleteFunc(b.probes, func(p probe) bool { return now-p.at >= b.config.OpenFor })
	if len(b.probes) >= max(1, b.config.Probes-b.proven) {
		return 0, limit.Never
	}
	b.issued--
	b.probes = append(b.probes, probe{b.issued, now})
	return b.issued, 0
}

// Drop ends a call that says nothing of the resource's health.
func (b *Breaker) Drop(t Ticket) {
	if t.Probe() {
		b.mu.Lock()
		defer b.mu.Unlock()
		b.land(t)
	}
}

// land frees a probe's place, and reports whether its result still matters.
func (b *Breaker) land(t Ticket) bool {
	b.probes = slices.DeleteFunc(b.probes, func(p probe) bool { return p.ticket == t })
	return t < b.stale
}

// Report ends a call with a result.
func (b *Breaker) Report(t Ticket, now time.Duration, bad bool, id lane.ID) {
	if !bad && int64(t) == b.phase.Load() && int64(now) < b.calm.Load() {
		b.good.At(id).Add(1)
		if int64(now) >= b.calm.Load() { // a bad result came in between, and may have missed this one
			b.judge(t, now, 0, false)
		}
		return
	}
	b.judge(t, now, 1, bad)
}

func (b *Breaker) judge(t Ticket, now time.Duration, calls int64, bad bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	switch {
	case t.Probe():
		b.judgeProbe(t, now, bad)
	case int64(t) != b.phase.Load():
	case b.config.Forced:
		b.calm.Store(int64(limit.Never))
	default:
		b.count(now, calls, bad)
	}
}

func (b *Breaker) judgeProbe(t Ticket, now time.Duration, bad bool) {
	if !b.land(t) {
		return
	}
	if bad {
		b.open(now)
	} else if b.proven++; b.proven >= b.config.Probes {
		b.become(Closed)
	}
}

func (b *Breaker) count(now time.Duration, calls int64, bad bool) {
	b.calm.Store(0)
	b.tally.add(b.good.Drain(), 0)
	until := b.tally.advance(now, b.config.Window)
	if bad {
		b.tally.add(calls, 1)
	} else {
		b.tally.add(calls, 0)
	}
	if !b.overThreshold() {
		b.calm.Store(int64(until))
	} else if b.tally.calls >= b.config.MinCalls {
		b.open(now)
	}
}

func (b *Breaker) overThreshold() bool {
	if b.config.Ratio == 0 {
		return b.tally.bad >= b.config.Count
	}
	return b.tally.bad > 0 && float64(b.tally.bad)/float64(b.tally.calls) >= b.config.Ratio
}

func (b *Breaker) open(now time.Duration) {
	b.opened = now
	b.retry.Store(int64(now + b.config.OpenFor))
	b.become(Open)
}

func (b *Breaker) become(to State) {
	phase := b.phase.Load()
	from := stateOf(phase)
	if from == to {
		return
	}
	b.clear()
	b.probes, b.proven, b.stale = b.probes[:0], 0, b.issued
	b.phase.Store((phase>>stateBits+1)<<stateBits | int64(to))
	b.config.Changed(from, to)
}

func (b *Breaker) clear() {
	b.calm.Store(0)
	b.good.Drain()
	b.tally = tally{}
}
