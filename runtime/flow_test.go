package sentinel_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	sentinel "github.com/sentinel/sentinel/runtime"
	"github.com/sentinel/sentinel/runtime/rule"
)

func TestRacingFirstCallsGetExactlyTheLimit(t *testing.T) {
	for _, rules := range []string{
		"flow: [{resource: r, limit: 10}]",
		"flow: [{resource: r, concurrency: 10}]",
		"flow: [{pattern: r+, limit: 10, perOrigin: true}]",
		"hotParam: [{resource: r, param: id, limit: 10}]",
		"hotParam: [{resource: r, param: id, concurrency: 10}]",
		"system: {limit: 10}",
		"system: {concurrency: 10}",
	} {
		for _, breaker := range []string{"", "\nbreaker: [{resource: r, errorRatio: 0.5}]"} {
			run(t, rules+breaker, func(r rig) {
				entries := r.from("a").with(sentinel.Inbound(), sentinel.IntParam("id", 7)).rush(1000)
				assert.Len(r, entries, 10, rules+breaker)
				exitAll(entries)
				assert.Zero(r, r.stats().InFlight)
			})
		}
	}
}

func TestLimitSlides(t *testing.T) {
	run(t, "flow: [{resource: r, limit: 2}]", func(r rig) {
		r.expect("PPB")
		r.at(999 * ms).expect("B")
		r.at(time.Second).expect("PPB")
	})
}

func TestNoEdgeLetsTwiceTheLimitThrough(t *testing.T) {
	run(t, "flow: [{resource: r, limit: 5}]", func(r rig) {
		r.at(499 * ms).expect("PPPPP")
		r.at(time.Second).expect("BBBBB")
		r.at(1499 * ms).expect("PPPPPB")
	})
}

func TestFractionalAndZeroLimits(t *testing.T) {
	for _, shape := range []string{"", ", maxWait: 100ms"} {
		run(t, "flow: [{resource: r, limit: 0.2"+shape+"}, {resource: zero, limit: 0"+shape+"}]", func(r rig) {
			for second, want := range "PBBBBPBBBBPBBBBPBBBB" {
				r.at(time.Duration(second) * time.Second).expect(string(want))
			}
			assert.Zero(r, r.on("zero").refusal().RetryAfter)
		})
	}
}

func TestWeight(t *testing.T) {
	run(t, "flow: [{resource: r, limit: 10}, {resource: r, concurrency: 1}]", func(r rig) {
		assert.Zero(r, r.with(sentinel.Weight(11)).refusal().RetryAfter, "it can never pass")
		r.with(sentinel.Weight(uint64(1 << 63))).expect("B")
		r.with(sentinel.Weight(4)).expect("PPB")
		r.with(sentinel.Weight(-3)).expect("PPB")
		assert.EqualValues(r, 4, r.stats().Total.Passed)
		assert.EqualValues(r, 10, r.stats().Total.Weight)
	})
}

func TestConcurrency(t *testing.T) {
	run(t, "flow: [{resource: r, concurrency: 2}]", func(r rig) {
		first, second := r.enter(), r.enter()
		r.expect("B")
		first.Exit(nil)
		first.Exit(nil)
		r.enter()
		r.expect("B")
		second.Exit(errBoom)
		r.expect("P")
	})
}

func TestBlockError(t *testing.T) {
	run(t, "flow: [{id: tight, resource: r, limit: 1}]", func(r rig) {
		r.expect("P")
		kept := r.at(300 * ms).refusal()
		for range 1000 {
			r.expect("B")
		}
		assert.Equal(r, &sentinel.BlockError{
			Resource: "r", Kind: rule.KindFlow, RetryAfter: 700 * ms,
			Rule: rule.Flow{ID: "tight", Resource: "r", Limit: 1, Per: time.Second},
		}, kept)
		assert.EqualError(r, kept, `sentinel: "r" refused by flow rule {id: tight, resource: r, limit: 1, per: 1s}`)
	})
}

func TestRetryAfterCoversEveryRule(t *testing.T) {
	run(t, `
hotParam: [{resource: r, param: id, limit: 1}]
flow: [{resource: r, limit: 1, per: 2s}, {resource: r, limit: 1, per: 1m}]
breaker: [{resource: r, errorCount: 1, minCalls: 1, openFor: 1h}]`, func(r rig) {
		r = r.id("a")
		r.expect("P")
		assert.Equal(r, time.Minute, r.refusal().RetryAfter)
		r.at(time.Minute).expect("F")
		assert.Equal(r, time.Hour, r.refusal().RetryAfter)
		r.at(time.Minute + time.Hour).expect("P")
	})
}

func TestALaterRefusalGivesBackWhatWasTaken(t *testing.T) {
	const earlier = `
system: {limit: 1, per: 1h, concurrency: 1}
hotParam:
  - {resource: r, param: id, limit: 1, per: 1h}
  - {resource: r, param: id, concurrency: 1}
  - {resource: r, param: id, limit: 1, per: 1h, maxWait: 1s}
flow:
  - {resource: r, limit: 1, per: 1h}
  - {resource: r, concurrency: 1}
  - {resource: r, limit: 1, per: 1h, maxWait: 1s}
  - {resource: r, limit: 1, per: 1h, perOrigin: true}
  - {resource: other, limit: 1, relatedTo: r}
`
	run(t, earlier+"breaker: [{resource: r, force: open}]", func(r rig) {
		r = r.from("a").with(sentinel.Inbound(), sentinel.BoolParam("id", true))
		for i := range time.Duration(5) {
			assert.Equal(r, rule.KindBreaker, r.at(i*ms).refusal().Kind)
		}
		r.on("other").with().expect("P")
		r.reload(earlier)
		r.expect("PB")
	})
}

func TestOrigins(t *testing.T) {
	run(t, `flow:
  - {resource: r, origin: a, limit: 1}
  - {resource: r, origin: b, limit: 1, shadow: true}
  - {resource: r, perOrigin: true, limit: 2}
  - {resource: big, origin: a, limit: 3}
  - {resource: big, perOrigin: true, limit: 1}`, func(r rig) {
		r.from("a").expect("PB")
		r.from("b").expect("PPB")
		r.from("c").expect("PPB")
		r.expect("PPPPP")
		r.on("big").from("a").expect("PPPB")
	})
}

func TestEntrances(t *testing.T) {
	run(t, "flow: [{resource: r, entrance: checkout, limit: 1}, {resource: r, entrance: default, limit: 2}]", func(r rig) {
		r.via("checkout").expect("PB")
		r.via("browse").expect("PPPP")
		r.expect("PPB")
		r.via("default").expect("B")
	})
}

func TestRelatedTo(t *testing.T) {
	const rules = "flow: [{resource: r, relatedTo: writes, limit: 2}, {resource: report, relatedTo: writes, concurrency: 1}]"
	run(t, rules, func(r rig) {
		r.expect("PPPP")
		r.on("writes").expect("P")
		r.expect("P")
		write := r.at(100 * ms).on("writes").enter()
		r.reload(rules)
		assert.Equal(r, 900*ms, r.refusal().RetryAfter)
		r.on("report").expect("B")
		write.Exit(nil)
		r.on("report").expect("P")
		r.at(time.Second).expect("P")
		r.on("writes").expect("PPPP")
	})
}

func TestWarmUp(t *testing.T) {
	for _, scope := range []string{"", ", perOrigin: true"} {
		run(t, "flow: [{resource: r, limit: 100, warmUp: 5s"+scope+"}]", func(r rig) {
			passed := make([]int, 7)
			for t := time.Duration(0); t < 7*time.Second; t += ms {
				if r.at(t).from("a").do(nil) == nil {
					passed[t/time.Second]++
				}
			}
			assert.Equal(r, []int{33, 36, 40, 46, 56, 76, 100}, passed)
		})
	}
}

func TestPatternsMatchWholeNamesAndCountApart(t *testing.T) {
	run(t, `flow: [{pattern: 'db\.(a|ab|b)', limit: 1}, {pattern: '(?i).*x', limit: 2}, {resource: db.b, limit: 5}]`, func(r rig) {
		r.on("db.a").expect("PB")
		r.on("db.ab").expect("PB")
		r.on("db.b").expect("PB")
		r.on("db.abc").expect("PPP")
		r.on("my.db.a").expect("PPP")
		r.on("boX").expect("PPB")
	})
}

func TestAuthority(t *testing.T) {
	run(t, "authority: [{resource: r, allow: [billing]}, {resource: open, deny: [bot]}, {resource: shut, allow: []}]", func(r rig) {
		r.from("billing").expect("P")
		for _, origin := range []string{"bill", "billing2", ""} {
			assert.Equal(r, rule.KindAuthority, r.from(origin).refusal().Kind)
		}
		r.on("open").expect("P")
		r.on("open").from("bot").expect("B")
		r.on("shut").from("billing").expect("B")
	})
}

func TestShadowRulesRefuseNothing(t *testing.T) {
	for rules, wouldRefuse := range map[string]int64{
		"flow: [{resource: r, limit: 2, shadow: true}, {resource: r, limit: 5}]":                        3,
		"flow: [{resource: r, limit: 2, maxWait: 500ms, shadow: true}, {resource: r, limit: 5}]":        3,
		"flow: [{resource: r, limit: 5}]\nhotParam: [{resource: r, param: id, limit: 2, shadow: true}]": 3,
		"flow: [{resource: r, limit: 5}]\nsystem: {limit: 2, shadow: true}":                             3,
		"flow: [{resource: r, limit: 5}]\nauthority: [{resource: r, allow: [a], shadow: true}]":         5,
		"flow: [{resource: r, limit: 5}]\nbreaker: [{resource: r, force: open, shadow: true}]":          5,
	} {
		run(t, rules, func(r rig) {
			r.with(sentinel.Inbound(), sentinel.IntParam("id", 1)).expect("PPPPPB")
			assert.Zero(r, time.Since(r.start), rules)
			assert.Equal(r, wouldRefuse, r.stats().Total.Shadowed, rules)
			r.Close()
			assert.Contains(r, r.log.String(), "shadowed=", rules)
		})
	}
}

func TestSystemRuleCoversAllInboundCalls(t *testing.T) {
	run(t, "system: {limit: 3}", func(r rig) {
		in := r.with(sentinel.Inbound())
		in.expect("PP")
		in.on("other").expect("PB")
		r.expect("PPPP")
		assert.Equal(r, rule.KindSystem, in.refusal().Kind)
		assert.EqualValues(r, 3, r.System().Inbound.Total.Passed)

		r.reload("system: {limit: 3, pattern: r}")
		in.expect("B")
		in.on("other").expect("P")
	})
}

func TestARequestIsInboundOnce(t *testing.T) {
	run(t, "system: {concurrency: 1}", func(r rig) {
		in := r.with(sentinel.Inbound())
		between := r.under(in.enter()).on("between").enter()
		in.under(between).via("grpc").on("inner").expect("P")
		in.expect("B")
		assert.EqualValues(r, 1, r.System().Inbound.Total.Passed)
	})
}

func TestSystemShedsWhileCallsAreSlow(t *testing.T) {
	run(t, "system: {avgRT: 50ms}", func(r rig) {
		r = r.with(sentinel.Inbound())
		round := func(rt time.Duration) int {
			entries := r.rush(20)
			time.Sleep(rt)
			exitAll(entries)
			return len(entries)
		}
		for range 10 {
			round(100 * ms)
		}
		assert.InDelta(r, 5, round(100*ms), 5)
		assert.Less(r, r.System().Admitted, 1.0)
		for range 300 {
			round(10 * ms)
		}
		assert.Equal(r, 20, round(10*ms))
	})
}
