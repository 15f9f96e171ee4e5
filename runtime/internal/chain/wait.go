package chain

import (
	"context"
	"slices"
	"time"
)

// catchUp goes on admitting a call that must wait its turn, or that waited for
// the store. A limit holds for the time when bodies start, so the tickets that
// were taken for the earlier time are given back and taken anew.
func (c *Call) catchUp(ctx context.Context, route *Route, opts []Option) Refusal {
	const once = shadow | custom // steps that see a call only once
	clock := c.plan.chain.clock
	c.delayed = false
	if by, turn := c.lastTurn(); turn > c.start {
		c.giveBack(once | paced)
		if err := sleep(ctx, turn-clock.Exact()); err != nil {
			return Refusal{by: by, Cause: err}
		}
		c.start = max(turn, clock.Exact())
		c.arrive(route, opts, c.start-turn)
	} else {
		c.giveBack(once | paced | remote)
		c.start = clock.Exact()
	}
	for i := range c.plan.steps {
		if c.plan.steps[i].traits&once == 0 && !c.tickets.hasStep(i) {
			if refusal := c.try(ctx, route, opts, i); refusal.Refused() {
				return refusal
			}
		}
	}
	return Refusal{}
}

// arrive brings a call that has waited under the rules now in force. It keeps
// the turns that still stand there.
func (c *Call) arrive(route *Route, opts []Option, late time.Duration) {
	current := c.plan.chain.plan.Load()
	for i := c.tickets.len - 1; i >= 0; i-- {
		t := c.tickets.at(i)
		s, heir := &c.plan.steps[t.step], int(t.step)
		if current != c.plan {
			heir = slices.IndexFunc(current.steps, func(next step) bool {
				g, ok := next.gate.(pacer)
				return ok && s.turn(*t) > 0 && g.continues(s.gate)
			})
		}
		if heir >= 0 && s.turn(*t) > 0 {
			if v, _ := s.cover(route, opts, c.inbound); !s.gate.(pacer).arrive(*t, v, c.start, late) {
				heir = -1
			}
		}
		if heir < 0 {
			s.gate.undo(*t, c.weight)
			c.tickets.remove(i)
		} else {
			t.step = int32(heir)
		}
	}
	c.plan = current
}

func (c *Call) lastTurn() (by *step, turn time.Duration) {
	for i := range c.tickets.len {
		t := *c.tickets.at(i)
		if s := &c.plan.steps[t.step]; s.turn(t) > turn {
			by, turn = s, s.turn(t)
		}
	}
	return by, turn
}

// turn is the time that a ticket makes its call wait for, or zero.
func (s *step) turn(t ticket) time.Duration {
	if s.traits&(paced|shadow) == paced {
		return time.Duration(t.n)
	}
	return 0
}

func sleep(ctx context.Context, d time.Duration) error {
	timer := time.NewTimer(d)
	defer timer.Stop()
	select {
	case <-timer.C:
	case <-ctx.Done():
	}
	return ctx.Err()
}
