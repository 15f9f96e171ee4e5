package chain

import (
	"math"
	"time"

	"github.com/sentinel/sentinel/runtime/internal/limit"
	"github.com/sentinel/sentinel/runtime/rule"
)

// A watch names what a relatedTo rule measures: the weight that a resource
// admits over a span or, if the span is zero, its calls in flight.
type watch struct {
	resource string
	per      time.Duration
}

// relate returns the gate of a relatedTo rule. To measure the other resource it
// gives that one a step with no limit, which all rules with the same watch share.
func (rs *ruleset) relate(r rule.Flow, a *allowance, previous *ruleset) gate {
	w := watch{resource: r.RelatedTo}
	if !a.concurrent {
		w.per = a.local.Per
	}
	meter := rs.watches[w]
	if meter == nil {
		if a.concurrent {
			meter = newGaugeGate(previous.watches[w], math.MaxInt64)
		} else {
			meter = newRateGate(previous.watches[w], &limit.Spec{Limit: math.MaxInt64 / 2, Per: w.per})
		}
		rs.watches[w] = meter
		rs.exact[w.resource] = append(rs.exact[w.resource], &clause{kind: rule.KindFlow, index: math.MaxInt, shared: meter})
	}
	return &relatedGate{meter: meter, allowed: a}
}

type relatedGate struct {
	inert
	meter   gate
	allowed *allowance
}

func (g *relatedGate) take(r request, v value) (ticket, time.Duration) {
	if meter, ok := g.meter.(*gaugeGate); ok && meter.gauge.Count() >= g.allowed.concurrency {
		return ticket{}, limit.Never
	}
	return ticket{}, g.wait(r, v)
}

func (g *relatedGate) wait(r request, _ value) time.Duration {
	if meter, ok := g.meter.(*rateGate); ok {
		return meter.rate.Below(r.now, g.allowed.local.Limit)
	}
	return 0
}
