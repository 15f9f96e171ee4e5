package chain

import (
	"github.com/sentinel/sentinel/runtime/internal/circuit"
	"github.com/sentinel/sentinel/runtime/internal/limit"
)

// A shortcut serves the commonest plans: at most one rate limit, for every call
// or for each value of a parameter, and one breaker. While the breaker is closed
// only the limit can refuse, so there is nothing to undo, and a call needs
// neither tickets nor indirect calls.
type shortcut struct {
	exists  bool
	rate    *limit.Rate
	values  *valuesGate // in place of the rate
	limit   *step       // of either
	breaker *breakerGate
}

func findShortcut(steps []step) shortcut {
	found := shortcut{exists: true}
	for i := range steps {
		s := &steps[i]
		if s.traits&^(logged|counted) != 0 || s.narrow() || s.inboundOnly {
			return shortcut{}
		}
		if g, ok := s.gate.(*rateGate); ok && found.limit == nil {
			found.rate, found.limit = g.rate, s
		} else if g, ok := s.gate.(*valuesGate); ok && found.limit == nil && !g.concurrent {
			found.values, found.limit = g, s
		} else if g, ok := s.gate.(*breakerGate); ok && found.breaker == nil {
			found.breaker = g
		} else {
			return shortcut{}
		}
	}
	return found
}

// open reports whether a call can take the shortcut, and sets its breaker's ticket.
func (s *shortcut) open(phase *circuit.Ticket) (ok bool) {
	if s.breaker == nil {
		return s.exists
	}
	*phase, ok = s.breaker.breaker.EnterClosed()
	return ok
}
