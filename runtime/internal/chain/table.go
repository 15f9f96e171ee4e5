package chain

import (
	"log/slog"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/sentinel/sentinel/runtime/internal/calltree"
	"github.com/sentinel/sentinel/runtime/internal/circuit"
	"github.com/sentinel/sentinel/runtime/internal/clock"
	"github.com/sentinel/sentinel/runtime/internal/shed"
	"github.com/sentinel/sentinel/runtime/node"
	"github.com/sentinel/sentinel/runtime/rule"
	"github.com/sentinel/sentinel/runtime/slot"
)

// Config sets up a table. Its callbacks may run under locks, so they must not
// block or call back.
type Config struct {
	Clock        *clock.Clock
	Slots        []slot.Slot
	MaxResources int
	Tree         calltree.Config
	Logger       func() *slog.Logger
	Quota        func(key string) Quota // nil without a store

	BreakerChanged func(resource string, r rule.Rule, from, to circuit.State)
	Reset          func(resource string, r rule.Rule) // an edit dropped the rule's state
}

// A Table holds the chains of one engine. It is safe for concurrent use.
type Table struct {
	config Config
	// Which slots are in the list.
	selectsNodes, buildsClusters, logs, counts, hasCustom bool

	tree      *calltree.Tree
	rules     atomic.Pointer[ruleset]
	byName    directory // added to under mu
	full      atomic.Bool
	spare     spare
	journal   journal
	forgotten atomic.Int64

	mu     sync.Mutex // makes a new chain either see new rules or be rebound to them
	chains []*Chain

	loading sync.Mutex
	sampler sampler
	closed  bool
}

// NewTable returns a table with no rules.
func NewTable(c Config) *Table {
	t := &Table{config: c, tree: calltree.New(c.Tree)}
	has := func(b slot.Builtin) bool {
		return slices.ContainsFunc(c.Slots, func(s slot.Slot) bool { return s.Name() == b.Name() })
	}
	t.selectsNodes, t.buildsClusters = has(slot.NodeSelector), has(slot.ClusterBuilder)
	t.logs, t.counts = has(slot.Log), has(slot.Statistic)
	t.hasCustom = slices.ContainsFunc(c.Slots, func(s slot.Slot) bool {
		_, builtin := s.(slot.Builtin)
		return !builtin
	})
	t.rules.Store(new(ruleset))
	return t
}

// Chain returns the chain of a resource, and whether it is that for good.
func (t *Table) Chain(name string) (ch *Chain, lasting bool) {
	if ch := t.byName.find(name); ch != nil {
		return ch, true
	}
	if name == node.Overflow { // two resources of one name would break a Prometheus scrape
		return t.spareChain(name), false
	}
	// A resource that a rule names is always kept: there are only so many of those.
	if t.full.Load() && t.rules.Load().exact[name] == nil {
		t.config.Tree.Overflowed("resources")
		return t.spareChain(name), false
	}
	ch = t.newChain(name)
	ch.plan.Store(t.sparePlan(name)) // for its state, if a new rule has just named it
	t.mu.Lock()
	defer t.mu.Unlock()
	if raced := t.byName.find(name); raced != nil {
		return raced, true
	}
	t.register(ch)
	t.byName.add(ch)
	if len(t.chains) >= t.config.MaxResources {
		t.full.Store(true)
	}
	return ch, true
}

// Owns reports whether a chain belongs to the table.
func (t *Table) Owns(ch *Chain) bool { return ch != nil && ch.table == t }

// newChain calls users' code, so no lock may be held.
func (t *Table) newChain(name string) *Chain {
	ch := &Chain{table: t, clock: t.config.Clock, name: strings.Clone(name)}
	if t.hasCustom {
		ch.checks = make([]slot.Check, len(t.config.Slots))
		for place, s := range t.config.Slots {
			ch.checks[place] = s.Bind(ch.name)
		}
	}
	return ch
}

// register needs t.mu.
func (t *Table) register(ch *Chain) {
	ch.books = &books{name: ch.name, nodes: t.tree.Add(ch.name)}
	ch.bind(t.rules.Load())
	t.chains = append(t.chains, ch)
}

// Load puts a checked set of rules in force, with its defaults filled in. Calls
// go on under each resource's old plan until its new one is ready.
func (t *Table) Load(set rule.Set) {
	t.loading.Lock()
	defer t.loading.Unlock()
	previous := t.rules.Load()
	rules := compile(set, previous)
	if was, is := previous.system, rules.system; was.rate != nil && is.rate == nil || was.gauge != nil && is.gauge == nil {
		t.config.Reset("", was.rule)
	}
	t.mu.Lock()
	t.rules.Store(rules)
	chains := t.chains
	t.mu.Unlock()
	for _, ch := range chains {
		ch.bind(rules)
	}
	var feed *shed.Shedder
	if rules.system.samples && !t.closed {
		feed = rules.system.shedder
	}
	t.sampler.feed(feed)
}

// Close stops the sampler and writes what the log slot still holds.
func (t *Table) Close() {
	t.loading.Lock()
	t.closed = true
	t.sampler.feed(nil)
	t.loading.Unlock()
	t.flushLog(true)
}
