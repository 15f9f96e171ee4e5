// Package chain runs calls through the slots that package slot describes, and
// has a file for each built-in one.
//
// A [Table] holds a [Chain] for each resource. A chain's plan is the list of
// steps that the slots have for that resource under the rules in force.
package chain

import (
	"context"
	"time"

	"github.com/sentinel/sentinel/runtime/internal/calltree"
	"github.com/sentinel/sentinel/runtime/internal/circuit"
	"github.com/sentinel/sentinel/runtime/internal/lane"
	"github.com/sentinel/sentinel/runtime/internal/limit"
	"github.com/sentinel/sentinel/runtime/rule"
	"github.com/sentinel/sentinel/runtime/slot"
	"github.com/sentinel/sentinel/runtime/stat"
)

// A Route says who calls, and under which entrance. Both may be empty.
type Route struct{ Origin, Entrance string }

// A Caller is what a call hands on to those that it makes. The zero Caller is
// the world outside.
type Caller struct {
	Path    *calltree.Path // nil if no tree is kept
	inbound bool           // it, or a call around it, is inbound
}

// A Call is the state of one call. It is made to live on the stack.
type Call struct {
	plan     *plan // nil unless the call is in flight
	leaf     *calltree.Leaf
	path     *calltree.Path
	window   *stat.Window
	start    time.Duration
	weight   int64
	phase    circuit.Ticket // from the shortcut's breaker
	shortcut bool           // it took the shortcut, and holds no tickets
	lane     lane.ID
	inbound  bool
	within   bool // an inbound call, its own included
	shadowed bool
	delayed  bool // some ticket is for a later time, or took time to get
	tickets  tickets
}

// A Refusal says why a call did not start. It is zero if the call did.
type Refusal struct {
	by         *step
	RetryAfter time.Duration
	Cause      error // from a user's slot, or from the context
}

// Refused reports whether there was a refusal.
func (r Refusal) Refused() bool { return r.by != nil }

// Canceled reports whether the call's context ended while it waited its turn.
func (r Refusal) Canceled() bool { return r.Cause != nil && r.by.check == nil }

// By returns the slot that refused, and its rule if it is a built-in one.
func (r Refusal) By() (rule.Kind, rule.Rule) { return r.by.kind, r.by.rule }

// Enter runs a new call through a chain. An admitted call must Exit.
func (c *Call) Enter(ctx context.Context, ch *Chain, route *Route, caller Caller, opts []Option) Refusal {
	c.plan, c.weight = ch.plan.Load(), 1
	for i := range opts {
		switch v := &opts[i].value; v.kind {
		case weightKind:
			c.weight = max(1, int64(v.number))
		case inboundKind:
			c.inbound = !caller.inbound
		}
	}
	c.within = c.inbound || caller.inbound
	// Most calls have no route and no caller, and the chain remembers their leaf.
	c.leaf = ch.plain.Load()
	if c.leaf == nil || c.inbound || caller.Path != nil || route.Origin != "" || route.Entrance != "" {
		c.selectNode(ch, route, caller.Path)
	}
	if c.leaf != nil {
		c.path = c.leaf.Path
		c.window, c.lane = c.leaf.Window()
	}
	c.start = ch.clock.Now()
	if lone := &c.plan.shortcut; lone.open(&c.phase) {
		if lone.rate != nil {
			if v := lone.rate.Take(c.start, c.weight, limit.Never, c.lane); !v.OK {
				return c.refuse(Refusal{by: lone.limit, RetryAfter: known(v.At)})
			}
		} else if lone.values != nil {
			if v, given := param(opts, lone.limit.param); !given {
				c.logNoValue(lone.limit)
			} else if _, wait := lone.values.take(c.request(), v); wait > 0 {
				return c.refuse(Refusal{by: lone.limit, RetryAfter: known(wait)})
			}
		}
		c.shortcut = true
	} else if refusal := c.walk(ctx, route, opts); refusal.Refused() {
		return c.refuse(refusal)
	}
	c.countPass()
	return Refusal{}
}

// walk takes the call through every step of its plan.
func (c *Call) walk(ctx context.Context, route *Route, opts []Option) Refusal {
	var refusal Refusal
	for i := 0; i < len(c.plan.steps) && !refusal.Refused(); i++ {
		refusal = c.try(ctx, route, opts, i)
	}
	for c.delayed && !refusal.Refused() {
		refusal = c.catchUp(ctx, route, opts)
	}
	if c.shadowed && !refusal.Refused() {
		c.countShadowed()
	}
	return refusal
}

func (c *Call) try(ctx context.Context, route *Route, opts []Option, i int) Refusal {
	s := &c.plan.steps[i]
	if s.check != nil {
		return c.tryCustom(ctx, route, opts, s)
	}
	v, covered := s.cover(route, opts, c.inbound)
	if !covered {
		if s.param != "" {
			c.logNoValue(s)
		}
		return Refusal{}
	}
	r := c.request()
	if s.traits&paced != 0 {
		if deadline, ok := ctx.Deadline(); ok {
			r.deadline = c.plan.chain.clock.At(deadline)
		}
	}
	t, wait := s.gate.take(r, v)
	switch {
	case wait == 0:
		t.step = int32(i)
		c.tickets.add(t)
		c.delayed = c.delayed || t.waited || s.turn(t) > c.start
	case s.traits&shadow != 0:
		c.shadowed = true
		s.shadowed.At(c.lane).Add(1)
		c.logShadowed(s)
	default:
		return Refusal{by: s, RetryAfter: c.retryAfter(route, opts, i, wait)}
	}
	return Refusal{}
}

func (c *Call) request() request {
	return request{now: c.start, deadline: limit.Never, weight: c.weight, lane: c.lane}
}

// cover reports whether a step's rule applies to a call, and gives the value for its gate.
func (s *step) cover(route *Route, opts []Option, inbound bool) (value, bool) {
	switch {
	case s.param != "":
		return param(opts, s.param)
	case s.inboundOnly && !inbound,
		s.origin != "" && s.origin != route.Origin,
		s.entrance != nil && *s.entrance != route.Entrance:
		return value{}, false
	}
	return value{kind: textKind, text: route.Origin}, !s.perOrigin || route.Origin != "" && !s.named[route.Origin]
}

// retryAfter widens the wait at step i to what the later steps would ask, since
// the call has to pass them all.
func (c *Call) retryAfter(route *Route, opts []Option, i int, wait time.Duration) time.Duration {
	for i++; i < len(c.plan.steps) && wait != limit.Never; i++ {
		if s := &c.plan.steps[i]; s.traits&(shadow|custom) == 0 {
			if v, covered := s.cover(route, opts, c.inbound); covered {
				wait = max(wait, s.gate.wait(c.request(), v))
			}
		}
	}
	return known(wait)
}

func known(wait time.Duration) time.Duration {
	if wait == limit.Never {
		return 0
	}
	return wait
}

func (c *Call) refuse(r Refusal) Refusal {
	if !r.Canceled() {
		c.countBlock(r.by)
		c.logRefusal(r.by)
		c.plan.chain.noteStrain()
	}
	c.undo()
	return r
}

func (c *Call) undo() {
	if c.tickets.len > 0 {
		c.giveBack(0)
	}
	c.plan = nil
	if c.tickets.spill != nil {
		undoHolds(c.tickets.release())
	}
}

// giveBack undoes the tickets, last first, but those of the kept traits.
func (c *Call) giveBack(kept traits) {
	for i := c.tickets.len - 1; i >= 0; i-- {
		t := *c.tickets.at(i)
		if s := &c.plan.steps[t.step]; s.traits&kept == 0 {
			s.gate.undo(t, c.weight)
			c.tickets.remove(i)
		}
	}
}

// InFlight reports whether the call was admitted and has not exited.
func (c *Call) InFlight() bool { return c.plan != nil }

// BeganAfter reports whether a call in flight was admitted at or after t.
func (c *Call) BeganAfter(t time.Time) bool {
	return c.plan.chain.clock.At(t) <= c.start
}

// Exit ends a call in flight.
func (c *Call) Exit(outcome slot.Outcome, err error) {
	p := c.plan
	c.plan = nil
	now := p.chain.clock.Now()
	e := ending{now: now, rt: max(0, now-c.start), outcome: outcome, lane: c.lane}
	if c.shortcut && p.shortcut.breaker != nil {
		p.shortcut.breaker.exit(ticket{n: int64(c.phase)}, e)
	}
	for i := c.tickets.len - 1; i >= 0; i-- {
		t := c.tickets.at(i)
		p.steps[t.step].gate.exit(*t, e)
	}
	if c.window != nil {
		c.window.Complete(now, e.rt, outcome == slot.Failure)
	}
	if outcome == slot.Failure {
		p.chain.logFailure(err, c.lane)
	}
	if c.tickets.spill != nil {
		exitHolds(c.tickets.release(), slot.Result{Outcome: outcome, Err: err, RT: e.rt})
	}
}
