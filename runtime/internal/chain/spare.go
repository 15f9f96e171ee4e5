package chain

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/sentinel/sentinel/runtime/internal/heat"
	"github.com/sentinel/sentinel/runtime/node"
	"github.com/sentinel/sentinel/runtime/slot"
)

// spare serves the resources past the cap. All are counted in the overflow
// chain's books. Those that a pattern or a user's slot covers still get chains of
// their own, of which the coldest are forgotten.
type spare struct {
	overflow atomic.Pointer[Chain]
	mu       sync.Mutex
	chains   heat.Table[*Chain]
}

func (t *Table) spareChain(name string) *Chain {
	overflow := t.overflowChain()
	if ch := t.recall(name, nil); ch != nil {
		return ch
	}
	ch := t.newChain(name)
	checked := slices.ContainsFunc(ch.checks, func(c slot.Check) bool { return c != nil })
	if rules := t.rules.Load(); !checked && rules.exact[name] == nil && rules.matching(name) == nil {
		return overflow
	}
	ch.books = overflow.books
	return t.recall(name, ch)
}

func (t *Table) overflowChain() *Chain {
	if t.spare.overflow.Load() == nil {
		t.mu.Lock()
		defer t.mu.Unlock()
		if t.spare.overflow.Load() == nil {
			ch := &Chain{table: t, clock: t.config.Clock, name: node.Overflow, bare: true}
			t.register(ch)
			t.spare.overflow.Store(ch)
		}
	}
	return t.spare.overflow.Load()
}

// recall returns the spare chain of a name, bound to the rules in force. If
// there is none, it keeps and returns the given one, which may be nil.
func (t *Table) recall(name string, ch *Chain) *Chain {
	s := &t.spare
	s.mu.Lock()
	defer s.mu.Unlock()
	if item := s.chains.Touch(name, 0); item != nil {
		ch = item.Value
	} else if ch == nil {
		return nil
	} else {
		s.chains.Busy = func(ch **Chain) bool { return (*ch).busy() || (*ch).strained.Swap(false) }
		if s.chains.Len() >= t.config.MaxResources && s.chains.Evict() {
			t.forgotten.Add(1)
		}
		s.chains.Add(name, 0).Value = ch
	}
	if p, rules := ch.plan.Load(), t.rules.Load(); p == nil || p.rules != rules {
		ch.bind(rules)
	}
	return ch
}

// noteStrain marks a chain as hot: if it is a spare one, it is passed over and
// ranked higher when it next comes up to be forgotten.
func (ch *Chain) noteStrain() {
	if !ch.strained.Load() {
		ch.strained.Store(true)
	}
}

// sparePlan returns the plan of a name's spare chain, or nil.
func (t *Table) sparePlan(name string) *plan {
	t.spare.mu.Lock()
	defer t.spare.mu.Unlock()
	if item := t.spare.chains.Peek(name); item != nil {
		return item.Value.plan.Load()
	}
	return nil
}

// busy reports whether forgetting the chain would lose count of calls in flight.
func (ch *Chain) busy() bool {
	steps := ch.plan.Load().steps
	for i := range steps {
		if h, ok := steps[i].gate.(holder); ok && steps[i].shared == nil && h.busy() {
			return true
		}
	}
	return false
}
