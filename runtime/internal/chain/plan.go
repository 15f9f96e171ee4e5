package chain

import (
	"fmt"
	"sync/atomic"

	"github.com/sentinel/sentinel/runtime/internal/calltree"
	"github.com/sentinel/sentinel/runtime/internal/clock"
	"github.com/sentinel/sentinel/runtime/internal/lane"
	"github.com/sentinel/sentinel/runtime/rule"
	"github.com/sentinel/sentinel/runtime/slot"
)

// A Chain guards one resource.
type Chain struct {
	plan     atomic.Pointer[plan]
	plain    atomic.Pointer[calltree.Leaf] // for the zero key
	clock    *clock.Clock
	table    *Table
	books    *books
	name     string
	checks   []slot.Check // of users' slots, by their place in the list
	bare     bool         // it stands for many resources, so no rule names it
	strained atomic.Bool  // it has refused a call; see spare
}

// A plan never changes. A call that has started keeps to the plan that admitted it.
type plan struct {
	shortcut shortcut
	steps    []step
	chain    *Chain
	rules    *ruleset
}

// A step is a clause bound to a resource.
type step struct {
	gate   gate
	check  slot.Check // in place of a gate
	traits traits
	place  int // of its slot in the list
	*clause
	named    map[string]bool // for perOrigin: the origins that have a rule of their own
	shadowed *lane.Cells
}

// bind puts rules in force on the chain. Binds of one chain must not overlap.
func (ch *Chain) bind(rules *ruleset) {
	clauses := rules.everywhere
	if !ch.bare {
		clauses = rules.clauses(ch.name)
	}
	p := &plan{chain: ch, rules: rules, steps: ch.layOut(clauses)}
	var old []step
	if previous := ch.plan.Load(); previous != nil {
		old = previous.steps
	}
	heirs, orphans := inherit(old, p.steps)
	keys := quotaKeys{}
	for i := range p.steps {
		p.steps[i].equip(ch, heirs[i], keys)
	}
	keepShadowCounts(old, p.steps)
	nameOrigins(p.steps)
	p.shortcut = findShortcut(p.steps)
	ch.plan.Store(p)
	for _, s := range orphans {
		if g, ok := s.gate.(*breakerGate); ok {
			g.breaker.Retire()
		}
		ch.table.config.Reset(ch.name, s.rule)
	}
}

// layOut lists the steps in the order of the slots.
func (ch *Chain) layOut(clauses []*clause) []step {
	var steps []step
	if len(clauses) > 0 {
		steps = make([]step, 0, len(clauses))
	}
	var seen traits
	for place, s := range ch.table.config.Slots {
		builtin, ok := s.(slot.Builtin)
		switch {
		case !ok && ch.checks != nil && ch.checks[place] != nil:
			c := &clause{kind: rule.Kind(s.Name())}
			steps = append(steps, step{clause: c, check: ch.checks[place], traits: custom | seen, place: place})
		case builtin == slot.Log:
			seen |= logged
		case builtin == slot.Statistic:
			seen |= counted
		}
		for _, c := range clauses {
			if c.kind == rule.Kind(builtin) {
				steps = append(steps, step{clause: c, traits: c.traits | seen, place: place})
			}
		}
	}
	return steps
}

// equip gives a step its gate. Old is nil if it inherits nothing.
func (s *step) equip(ch *Chain, old *step, keys quotaKeys) {
	var oldGate gate
	if old != nil {
		oldGate, s.shadowed = old.gate, old.shadowed
	}
	if s.gate = s.shared; s.build != nil {
		s.gate = s.build(ch, oldGate, keys.next(ch.name, s.clause))
	}
	if s.traits&shadow != 0 && s.shadowed == nil {
		s.shadowed = new(lane.Cells)
	}
}

// quotaKeys names the quotas of a resource, alike on every instance. Stores
// keep state under these names, so their form must not change.
type quotaKeys map[string]int

func (k quotaKeys) next(resource string, c *clause) string {
	if c.traits&remote == 0 {
		return ""
	}
	if c.id != "" {
		return fmt.Sprintf("%q %q", resource, c.id)
	}
	key := fmt.Sprintf("%q %s %s", resource, c.family, c.shape)
	k[key]++
	return fmt.Sprint(key, " ", k[key])
}

// nameOrigins tells perOrigin steps which origins to leave to other rules. A
// shadow rule takes none away from a rule that is enforced.
func nameOrigins(steps []step) {
	var enforced, all map[string]bool
	for i := range steps {
		s := &steps[i]
		if !s.perOrigin {
			continue
		}
		if all == nil {
			enforced, all = map[string]bool{}, map[string]bool{}
			for j := range steps {
				all[steps[j].origin] = true
				if steps[j].traits&shadow == 0 {
					enforced[steps[j].origin] = true
				}
			}
		}
		if s.named = enforced; s.traits&shadow != 0 {
			s.named = all
		}
	}
}
