package sentinel_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	sentinel "github.com/sentinel/sentinel/runtime"
)

func (r rig) transitions() (states []sentinel.BreakerState) {
	for _, e := range r.events(sentinel.EventBreaker) {
		states = append(states, e.To)
	}
	return states
}

func (r rig) take(rt time.Duration) {
	entry := r.enter()
	time.Sleep(rt)
	entry.Exit(nil)
}

func TestBreakerOpensAtItsThreshold(t *testing.T) {
	for keys, calls := range map[string]string{
		"errorRatio: 0.5, minCalls: 4": "PPFFB",
		"errorRatio: 0.5":              "FFFFPB",
		"errorRatio: 1":                "FFFFFB",
		"errorRatio: 1.0":              "FFFFPFFP",
		"errorCount: 2, minCalls: 1":   "FPPPFB",
	} {
		run(t, "breaker: [{resource: r, "+keys+"}]", func(r rig) { r.expect(calls) })
	}
}

func TestSlowCalls(t *testing.T) {
	run(t, "breaker: [{resource: r, slowRatio: 1, slowerThan: 50ms}]", func(r rig) {
		r.expect("FFFFFF")
		r.at(20 * time.Second).take(50 * ms)
		for range 5 {
			r.take(51 * ms)
		}
		r.expect("P")
		r.at(40 * time.Second)
		for range 5 {
			r.take(51 * ms)
		}
		r.expect("B")
	})
}

func TestACallThatIsGivenUpMayStillBeSlow(t *testing.T) {
	run(t, "breaker: [{resource: r, slowRatio: 1, slowerThan: 50ms, minCalls: 2}]", func(r rig) {
		giveUp := func(after time.Duration) {
			entry := r.enter()
			time.Sleep(after)
			entry.Exit(context.Canceled)
		}
		giveUp(51 * ms)
		giveUp(50 * ms)
		giveUp(51 * ms)
		r.expect("B")
		r.at(time.Minute)
		giveUp(51 * ms) // a probe, which decides nothing
		r.expect("PP")
		assert.Zero(r, r.stats().Total.Failed)
	})
}

func TestBreakerWindowSlides(t *testing.T) {
	run(t, "breaker: [{resource: r, errorCount: 1, window: 1s}]", func(r rig) {
		r.at(900 * ms).expect("FFFF")
		r.at(1900 * ms).expect("FFFF")
		r.at(2000 * ms).expect("FB")
	})
}

func TestBreakerProbesAndRecovers(t *testing.T) {
	run(t, "breaker: [{resource: r, errorCount: 1, minCalls: 1, openFor: 10s, probes: 2}]", func(r rig) {
		old := r.enter()
		r.expect("F")
		assert.Equal(r, ms, r.at(9999*ms).refusal().RetryAfter)
		r.at(10 * time.Second).expect("PFB")

		probes := r.at(20 * time.Second).rush(50)
		assert.Len(r, probes, 2)
		old.Exit(errBoom)
		assert.Equal(r, sentinel.BreakerHalfOpen, r.stats().Rules[0].Breaker, "only probes decide")
		exitAll(probes)
		r.expect("PPP")
		assert.Equal(r, []sentinel.BreakerState{"open", "half-open", "open", "half-open", "closed"}, r.transitions())
	})
}

func TestALostProbeIsReplaced(t *testing.T) {
	run(t, "breaker: [{resource: r, errorCount: 1, minCalls: 1}]", func(r rig) {
		r.expect("F")
		lost := r.at(5 * time.Second).enter()
		r.at(9999 * ms).expect("B")
		r.at(10 * time.Second).expect("PP")
		lost.Exit(errBoom)
		r.expect("P")
	})
}

func TestProbesSlowerThanOpenForStillClose(t *testing.T) {
	run(t, "breaker: [{resource: r, errorCount: 1, minCalls: 1}]", func(r rig) {
		r.expect("F")
		first := r.at(5 * time.Second).enter()
		r.at(10 * time.Second).enter()
		first.Exit(nil)
		r.expect("PP")
	})
}

func TestNoBreakerSticksHalfOpen(t *testing.T) {
	for _, second := range []string{"10s", "20s"} {
		run(t, `breaker:
  - {resource: r, errorCount: 1, minCalls: 1, openFor: 10s}
  - {resource: r, errorCount: 1, minCalls: 1, openFor: `+second+"}", func(r rig) {
			r.expect("F")
			_ = r.at(11 * time.Second).do(nil)
			r.at(21 * time.Second).expect("P")
			for _, state := range r.stats().Rules {
				assert.Equal(r, sentinel.BreakerClosed, state.Breaker)
			}
		})
	}
}

func TestCancellationsSayNothingOfHealth(t *testing.T) {
	run(t, "breaker: [{resource: r, errorRatio: 1, minCalls: 2}]", func(r rig) {
		cancelled := fmt.Errorf("query: %w", context.Canceled)
		r.expect("F")
		for range 100 {
			assert.Equal(r, cancelled, r.do(cancelled))
		}
		r.expect("FB")
		assert.Equal(r, cancelled, r.at(5*time.Second).do(cancelled))
		assert.Equal(r, sentinel.BreakerHalfOpen, r.stats().Rules[0].Breaker)
		r.expect("PP")
	})
}

func TestForce(t *testing.T) {
	const rules = "breaker: [{resource: r, errorCount: 1, minCalls: 1%s}]"
	run(t, fmt.Sprintf(rules, ""), func(r rig) {
		r.expect("P")
		r.reload(fmt.Sprintf(rules, ", force: open"))
		assert.Zero(r, r.at(time.Hour).refusal().RetryAfter)
		r.reload(fmt.Sprintf(rules, ""))
		r.expect("FB")
		r.reload(fmt.Sprintf(rules, ", force: closed"))
		r.expect("FFFP")
		r.reload(fmt.Sprintf(rules, ""))
		r.expect("PFB")
		assert.Equal(r, []sentinel.BreakerState{"open", "closed", "open", "closed", "open"}, r.transitions())
	})
}
