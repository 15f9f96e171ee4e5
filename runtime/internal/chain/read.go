package chain

import (
	"cmp"
	"slices"
	"time"

	"github.com/sentinel/sentinel/runtime/internal/calltree"
	"github.com/sentinel/sentinel/runtime/internal/machine"
	"github.com/sentinel/sentinel/runtime/node"
	"github.com/sentinel/sentinel/runtime/rule"
)

// Tree returns the statistics of all resources.
func (t *Table) Tree() *calltree.Tree { return t.tree }

// Forgotten counts the values, origins and resources dropped for lack of room.
func (t *Table) Forgotten() int64 { return t.forgotten.Load() }

// Chains returns the chains that have books of their own, sorted by name.
func (t *Table) Chains() []*Chain {
	t.mu.Lock()
	chains := t.chains
	t.mu.Unlock()
	return slices.SortedFunc(slices.Values(chains), func(a, b *Chain) int { return cmp.Compare(a.name, b.name) })
}

// Find returns one of Chains by name, or nil.
func (t *Table) Find(name string) *Chain {
	if ch := t.byName.find(name); ch != nil {
		return ch
	}
	if name == node.Overflow {
		return t.spare.overflow.Load()
	}
	return nil
}

// System returns the latest reading of the machine, and the share of calls that
// the shedder lets in.
func (t *Table) System(now time.Duration) (reading machine.Reading, admitted float64) {
	if r := t.sampler.reading.Load(); r != nil {
		reading = *r
	}
	if s := t.rules.Load().system.shedder; s != nil {
		return reading, s.Admitted(now)
	}
	return reading, 1
}

// Nodes returns the resource's statistics.
func (ch *Chain) Nodes() *calltree.Resource { return ch.books.nodes }

// BlockedBy counts the resource's refusals by kind.
func (ch *Chain) BlockedBy() map[rule.Kind]int64 {
	blocked := ch.books.blocked.Load()
	if blocked == nil {
		return nil
	}
	counts := map[rule.Kind]int64{}
	for place := range *blocked {
		if n := (*blocked)[place].Sum(); n > 0 {
			counts[rule.Kind(ch.table.config.Slots[place].Name())] = n
		}
	}
	return counts
}

// A RuleState tells how a rule stands on one resource.
type RuleState struct {
	Rule     rule.Rule
	Index    int
	Breaker  string // empty for other kinds
	Shadowed int64
}

// Rules lists the rules that name or match the resource.
func (ch *Chain) Rules() []RuleState {
	var states []RuleState
	steps := ch.plan.Load().steps
	for i := range steps {
		s := &steps[i]
		if s.rule == nil || s.kind == rule.KindSystem {
			continue
		}
		state := RuleState{Rule: s.rule, Index: s.index}
		if g, ok := s.gate.(*breakerGate); ok {
			state.Breaker = g.breaker.State().String()
		}
		if s.traits&shadow != 0 {
			state.Shadowed = s.shadowed.Sum()
		}
		states = append(states, state)
	}
	return states
}

// A HotValue is one value of a hot parameter, and its calls.
type HotValue struct {
	Param, Value    string
	Passed, Blocked int64
}

// HotValues returns the n most called values of each hot-parameter rule.
func (ch *Chain) HotValues(n int) []HotValue {
	var all []HotValue
	steps := ch.plan.Load().steps
	for i := range steps {
		if g, ok := steps[i].gate.(*valuesGate); ok && steps[i].param != "" {
			all = append(all, g.hottest(steps[i].param, n)...)
		}
	}
	return all
}

func (v *values) hottest(param string, n int) []HotValue {
	// A hot value is a recent one, so a look at those is enough, and keeps the lock short.
	const recent = 1024
	var found []HotValue
	for shard := range v.lockedShards() {
		for item := range shard.table.Recent(recent / len(v.shards)) {
			found = append(found, HotValue{param, item.Key, item.Value.passed, item.Value.blocked})
		}
	}
	slices.SortFunc(found, func(a, b HotValue) int {
		return cmp.Or(cmp.Compare(b.Passed+b.Blocked, a.Passed+a.Blocked), cmp.Compare(a.Value, b.Value))
	})
	return found[:min(n, len(found))]
}
