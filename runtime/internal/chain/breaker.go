package chain

import (
	"fmt"
	"time"

	"github.com/sentinel/sentinel/runtime/internal/circuit"
	"github.com/sentinel/sentinel/runtime/rule"
	"github.com/sentinel/sentinel/runtime/slot"
)

func breakerClause(r rule.Breaker) *clause {
	config := circuit.Config{
		Ratio:    r.ErrorRatio + r.SlowRatio, // a rule has only one
		Count:    int64(r.ErrorCount),
		MinCalls: int64(r.MinCalls),
		Window:   r.Window,
		OpenFor:  r.OpenFor,
		Probes:   r.Probes,
		Forced:   r.Force != "",
	}
	if r.Force == rule.ForceOpen {
		config.Force = circuit.Open
	}
	c := &clause{rule: r, id: r.ID, traits: shadowIf(r.Shadow), family: "breaker"}
	c.shape = fmt.Sprint(r.Pattern != "", r.Shadow, r.ErrorRatio > 0, r.ErrorCount > 0, r.SlowRatio > 0)
	c.build = func(ch *Chain, old gate, _ string) gate {
		g := &breakerGate{breaker: new(circuit.Breaker), slowerThan: r.SlowerThan}
		forget := false
		if old, ok := old.(*breakerGate); ok {
			g.breaker, forget = old.breaker, old.slowerThan != g.slowerThan
		}
		config := config
		config.Changed = func(from, to circuit.State) { ch.table.config.BreakerChanged(ch.name, c.rule, from, to) }
		g.breaker.Configure(config, forget)
		return g
	}
	return c
}

type breakerGate struct {
	breaker    *circuit.Breaker
	slowerThan time.Duration // if set, slow calls are the bad ones, and errors are not
}

func (g *breakerGate) take(r request, _ value) (ticket, time.Duration) {
	if t, ok := g.breaker.EnterClosed(); ok {
		return ticket{n: int64(t)}, 0
	}
	t, wait := g.breaker.Enter(r.now)
	return ticket{n: int64(t)}, wait
}

func (g *breakerGate) wait(r request, _ value) time.Duration { return g.breaker.Wait(r.now) }

func (g *breakerGate) undo(t ticket, _ int64) { g.breaker.Drop(circuit.Ticket(t.n)) }

func (g *breakerGate) exit(t ticket, e ending) {
	call, bad := circuit.Ticket(t.n), e.outcome == slot.Failure
	if g.slowerThan > 0 {
		bad = e.rt > g.slowerThan
	}
	// When a dependency hangs, every caller gives up. Those calls were slow all the same.
	if e.outcome == slot.Neither && (!bad || call.Probe()) {
		g.breaker.Drop(call)
		return
	}
	g.breaker.Report(call, e.now, bad, e.lane)
}
