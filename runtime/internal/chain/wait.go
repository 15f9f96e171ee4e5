package chain

import (
	"context"
	"time"
)

// catchUp finishes admitting a call that must wait its turn, or that waited for
// the store. A limit holds for the time when bodies start, so the tickets that
// were taken for the earlier time are given back and taken anew.
func (c *Call) catchUp(ctx context.Context, route *Route, opts []Option) Refusal {
	const settled = paced | shadow | custom
	clock := c.plan.chain.clock
	if last, turn := c.lastTurn(); turn > c.start {
		c.giveBack(settled)
		s := &c.plan.steps[last.step]
		if err := sleep(ctx, turn-clock.Exact()); err != nil {
			return Refusal{by: s, Cause: err}
		}
		c.start, c.delayed = max(turn, clock.Exact()), false
		if late := c.start - turn; late > 0 {
			s.gate.(pacer).overslept(last, late)
		}
		if refusal := c.pass(ctx, route, opts, settled); refusal.Refused() || !c.delayed {
			return refusal
		}
	}
	c.giveBack(settled | remote)
	c.start = clock.Exact()
	return c.pass(ctx, route, opts, settled|remote)
}

func (c *Call) lastTurn() (last ticket, turn time.Duration) {
	for i := range c.tickets.len {
		t := *c.tickets.at(i)
		if at := c.plan.steps[t.step].turn(t); at > turn {
			last, turn = t, at
		}
	}
	return last, turn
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
