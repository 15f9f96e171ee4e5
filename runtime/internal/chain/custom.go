package chain

import (
	"context"

	"github.com/sentinel/sentinel/runtime/slot"
)

// tryCustom runs the check of a user's slot.
func (c *Call) tryCustom(ctx context.Context, route *Route, opts []Option, s *step) Refusal {
	returned := false
	defer func() {
		if !returned {
			c.undo()
		}
	}()
	hold, err := s.check(ctx, slot.Call{
		Resource: c.plan.chain.name,
		Origin:   route.Origin,
		Entrance: route.Entrance,
		Weight:   c.weight,
		Inbound:  c.inbound,
		Params:   paramsOf(opts),
	})
	returned = true
	if err != nil {
		return Refusal{by: s, Cause: err}
	}
	if hold != nil {
		spill := c.tickets.spilled()
		spill.holds = append(spill.holds, hold)
	}
	return Refusal{}
}

func paramsOf(opts []Option) map[string]string {
	var params map[string]string
	for i := range opts {
		if o := &opts[i]; o.isParam() {
			if params == nil {
				params = map[string]string{}
			}
			params[o.name] = o.value.String()
		}
	}
	return params
}

// Holds end after the built-in slots are done, and are deferred, so one that
// panics keeps no other from ending.

func undoHolds(s *spill) {
	defer s.free()
	for _, hold := range s.holds {
		defer hold.Undo()
	}
}

func exitHolds(s *spill, result slot.Result) {
	defer s.free()
	for _, hold := range s.holds {
		defer hold.Exit(result)
	}
}
