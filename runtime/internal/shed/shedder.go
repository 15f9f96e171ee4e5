package shed

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/sentinel/sentinel/runtime/internal/machine"
)

// period is the length of Sentinel's bucket, on which its capacity estimate rests.
const period = 500 * time.Millisecond

// noRT is Sentinel's least response time while no call has completed.
const noRT = 5 * time.Second

// Thresholds say when to shed. Zero turns one off.
type Thresholds struct {
	AvgRT time.Duration
	Load  float64
	CPU   float64
}

// A Shedder is safe for concurrent use.
type Shedder struct {
	thresholds atomic.Pointer[Thresholds]
	inFlight   atomic.Int64

	// Response time follows the calls in flight (Little's law), so it is steered
	// by a ceiling on them. CPU follows the rate, so it is steered by a share.
	ceiling  float // zero: none
	cpuShed  float // the share refused
	loaded   atomic.Bool
	rtValve  valve
	cpuValve valve
	admitted atomic.Int64 // when a call last got in while shedding

	end                atomic.Int64 // of the current period
	completed, elapsed atomic.Int64 // in it
	fastest            atomic.Int64 // its least response time; zero: none
	refused            atomic.Int64
	capped             atomic.Bool // the ceiling held a call back

	mu            sync.Mutex
	lastCompleted atomic.Int64 // in the period before
	lastFastest   atomic.Int64
	lastShed      float // the share refused in it
}

// Configure must precede the first call.
func (s *Shedder) Configure(t Thresholds) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.thresholds.Store(&t)
	if t.AvgRT == 0 {
		s.ceiling.store(0)
	}
	if t.CPU == 0 {
		s.cpuShed.store(0)
	}
	if t.Load == 0 {
		s.loaded.Store(false)
	}
}

// Observe takes a new reading of the machine. What cannot be read sheds nothing.
func (s *Shedder) Observe(r machine.Reading) {
	s.mu.Lock()
	defer s.mu.Unlock()
	t := s.thresholds.Load()
	s.loaded.Store(t.Load > 0 && r.HasLoad && r.Load > t.Load)
	share := 1.0
	if t.CPU > 0 && r.HasCPU {
		share = (1 - s.cpuShed.load()) * correction(t.CPU, r.CPU, 0.4)
	}
	s.cpuShed.store(1 - min(max(share, leastShare), 1))
}

// Enter admits or sheds a call. An admitted call ends in Exit or Undo.
func (s *Shedder) Enter(now time.Duration) bool {
	s.reach(now)
	ceiling, cpuShed, loaded := s.ceiling.load(), s.cpuShed.load(), s.loaded.Load()
	others := float64(s.inFlight.Add(1) - 1)
	if ceiling == 0 && cpuShed == 0 && !loaded {
		return true
	}
	underCeiling := ceiling == 0 || others+1 <= ceiling || others < ceiling && s.rtValve.admit(ceiling-others)
	if !underCeiling && !s.capped.Load() {
		s.capped.Store(true)
	}
	fits := underCeiling && (!loaded || others <= max(1, s.capacity())) && (cpuShed == 0 || s.cpuValve.admit(1-cpuShed))
	last := s.admitted.Load()
	if fits {
		s.admitted.Store(int64(now))
		return true
	}
	// One call a period always gets in, so that no second admits nothing.
	if last == 0 {
		s.admitted.CompareAndSwap(0, int64(now))
	} else if int64(now-period) >= last && s.admitted.CompareAndSwap(last, int64(now)) {
		return true
	}
	s.inFlight.Add(-1)
	s.refused.Add(1)
	return false
}

// capacity is Sentinel's estimate of the calls that can be in flight without
// queueing: the best recent throughput times the least recent response time.
func (s *Shedder) capacity() float64 {
	fastest := int64(noRT)
	for _, rt := range [...]int64{s.fastest.Load(), s.lastFastest.Load()} {
		if rt > 0 {
			fastest = min(fastest, rt)
		}
	}
	best := max(1, s.completed.Load(), s.lastCompleted.Load())
	return float64(best) * float64(fastest) / float64(period)
}

// Undo ends a call that never started.
func (s *Shedder) Undo() { s.inFlight.Add(-1) }

// Exit ends a call that took rt.
func (s *Shedder) Exit(now, rt time.Duration) {
	s.reach(now)
	s.inFlight.Add(-1)
	s.completed.Add(1)
	s.elapsed.Add(int64(rt))
	least := int64(max(rt, time.Millisecond))
	for {
		fastest := s.fastest.Load()
		if fastest != 0 && fastest <= least || s.fastest.CompareAndSwap(fastest, least) {
			return
		}
	}
}

// Admitted is the share of calls let in during the last whole period.
func (s *Shedder) Admitted(now time.Duration) float64 {
	s.reach(now)
	return 1 - s.lastShed.load()
}

func (s *Shedder) reach(now time.Duration) {
	if int64(now) >= s.end.Load() {
		s.rotate(now)
	}
}

func (s *Shedder) rotate(now time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	end := time.Duration(s.end.Load())
	if now < end {
		return
	}
	completed, elapsed := s.completed.Swap(0), s.elapsed.Swap(0)
	fastest, refused := s.fastest.Swap(0), s.refused.Swap(0)
	if now >= end+period { // a whole period went by without a call
		completed, fastest, refused = 0, 0, 0
		if s.inFlight.Load() == 0 {
			s.ceiling.store(0)
		}
	}
	s.steerCeiling(completed, elapsed, s.capped.Swap(false))
	if s.ceiling.load() == 0 && s.cpuShed.load() == 0 && !s.loaded.Load() {
		s.admitted.Store(0)
	}
	s.lastCompleted.Store(completed)
	s.lastFastest.Store(fastest)
	s.lastShed.store(float64(refused) / float64(max(1, refused+completed)))
	s.end.Store(int64(now - now%period + period))
}

func (s *Shedder) steerCeiling(completed, elapsed int64, capped bool) {
	threshold := float64(s.thresholds.Load().AvgRT)
	if threshold == 0 || completed == 0 {
		return
	}
	ceiling, average := s.ceiling.load(), float64(elapsed)/float64(completed)
	// What the measured throughput can carry at the threshold.
	carried := float64(completed) * threshold / float64(period)
	switch {
	case average > threshold && ceiling == 0:
		ceiling = max(leastShare, carried)
	case average > threshold:
		// Never below what is carried: slow calls may date from before the ceiling.
		ceiling = max(leastShare, min(ceiling, carried), ceiling*correction(threshold, average, 0.5))
	case capped:
		ceiling *= correction(threshold, average, 0.5)
	default:
		ceiling = 0
	}
	s.ceiling.store(ceiling)
}
