package chain

import (
	"fmt"
	"time"

	"github.com/sentinel/sentinel/runtime/internal/limit"
	"github.com/sentinel/sentinel/runtime/node"
	"github.com/sentinel/sentinel/runtime/rule"
)

// maxOriginsPerRule caps the origins that one perOrigin rule remembers.
const maxOriginsPerRule = 100_000

func (rs *ruleset) flowClause(r rule.Flow, previous *ruleset) *clause {
	c := &clause{rule: r, id: r.ID, origin: r.Origin, perOrigin: r.PerOrigin, per: r.Per}
	switch r.Entrance {
	case "":
	case node.DefaultEntrance:
		c.entrance = new("")
	default:
		c.entrance = &r.Entrance
	}
	q := quantity{
		spec:  limit.Spec{MaxWait: r.MaxWait, WarmUp: r.WarmUp, ColdFactor: r.ColdFactor, Shadow: r.Shadow},
		limit: r.Limit, per: r.Per, concurrency: r.Concurrency,
		cluster: r.Cluster, localLimit: r.LocalLimit,
	}
	c.traits = shadowIf(r.Shadow) | q.traits()
	c.family = fmt.Sprintf("flow %t %t %q %q", r.Concurrency > 0, r.PerOrigin, r.Origin, r.Entrance)
	c.shape = fmt.Sprintf("%q %t %v", r.Pattern, r.Shadow, r.Per)
	allowed := q.allowance()
	switch {
	case r.RelatedTo != "":
		c.family, c.shared = "", rs.relate(r, allowed, previous)
	case r.PerOrigin:
		c.build = valuesBuilder(&allowances{usual: allowed, maxKeys: maxOriginsPerRule})
	case r.Concurrency > 0:
		c.build = func(_ *Chain, old gate, _ string) gate { return newGaugeGate(old, allowed.concurrency) }
	default:
		c.build = func(ch *Chain, old gate, key string) gate {
			g := newRateGate(old, &allowed.local)
			if r.Cluster && ch.table.config.Quota != nil {
				g.share(old, key, &allowed.fleet, ch.table.config.Quota)
			}
			return g
		}
	}
	return c
}

// A quantity is what flow and hot-parameter rules have in common.
type quantity struct {
	spec        limit.Spec // all but Limit and Per
	limit       float64
	per         time.Duration
	concurrency int
	cluster     bool
	localLimit  *float64
}

// An allowance is a quantity, ready for use.
type allowance struct {
	concurrent   bool
	concurrency  int64
	cluster      bool
	local, fleet limit.Spec
}

func (q quantity) allowance() *allowance {
	a := &allowance{concurrent: q.concurrency > 0, concurrency: int64(q.concurrency), cluster: q.cluster}
	a.local = q.spec.With(q.limit, q.per)
	if q.cluster {
		a.fleet, a.local = a.local, q.spec.With(*q.localLimit, q.per)
	}
	return a
}

func (q quantity) traits() traits {
	switch {
	case q.spec.MaxWait > 0:
		return paced
	case q.cluster:
		return remote
	}
	return 0
}

type rateGate struct {
	inert
	rate *limit.Rate
	// For a cluster rule, the rate serves only while the store is away.
	quota Quota
	key   string
	fleet *limit.Spec
}

func newRateGate(old gate, spec *limit.Spec) *rateGate {
	g := new(rateGate)
	if old, ok := old.(*rateGate); ok {
		g.rate = old.rate
	} else {
		g.rate = new(limit.Rate)
	}
	g.rate.Configure(spec)
	return g
}

func (g *rateGate) share(old gate, key string, fleet *limit.Spec, quota func(key string) Quota) {
	g.key, g.fleet = key, fleet
	if old, ok := old.(*rateGate); ok && old.key == key {
		g.quota = old.quota
	} else {
		g.quota = quota(key)
	}
}

func (g *rateGate) take(r request, _ value) (ticket, time.Duration) {
	if g.quota != nil {
		if t, wait, answered := takeShared(g.quota, g.fleet, r.weight); answered {
			return t, wait
		}
	}
	t, wait := ticketFor(g.rate.Take(r.now, r.weight, r.deadline, r.lane))
	t.waited = g.quota != nil // for the store to fail
	return t, wait
}

func ticketFor(v limit.Verdict) (ticket, time.Duration) {
	if v.OK {
		return ticket{n: int64(v.At), stamp: stamp{schedule: v.Schedule}}, 0
	}
	return ticket{}, v.At
}

func (g *rateGate) wait(r request, _ value) time.Duration {
	if g.quota != nil {
		return 0 // not worth a round trip
	}
	return g.rate.Wait(r.now, r.weight, r.lane)
}

func (g *rateGate) undo(t ticket, weight int64) {
	if t.shared {
		g.quota.Undo(t.n, weight)
	} else {
		g.rate.Undo(t.verdict(), weight)
	}
}

func (g *rateGate) arrive(t ticket, _ value, now, late time.Duration) bool {
	return g.rate.Arrive(t.verdict(), now, late)
}

func (g *rateGate) continues(old gate) bool {
	was, ok := old.(*rateGate)
	return ok && was.rate == g.rate
}

type gaugeGate struct {
	inert
	gauge *limit.Gauge
	most  int64
}

func newGaugeGate(old gate, most int64) *gaugeGate {
	if old, ok := old.(*gaugeGate); ok {
		return &gaugeGate{gauge: old.gauge, most: most}
	}
	return &gaugeGate{gauge: new(limit.Gauge), most: most}
}

func (g *gaugeGate) take(request, value) (ticket, time.Duration) {
	if g.gauge.Take(g.most) {
		return ticket{}, 0
	}
	return ticket{}, limit.Never
}

func (g *gaugeGate) undo(ticket, int64)  { g.gauge.Release() }
func (g *gaugeGate) exit(ticket, ending) { g.gauge.Release() }
func (g *gaugeGate) busy() bool          { return g.gauge.Count() > 0 }
