package chain

import (
	"cmp"
	"sync/atomic"
	"time"

	"github.com/sentinel/sentinel/runtime/internal/heat"
	"github.com/sentinel/sentinel/runtime/internal/limit"
)

// A valuesGate enforces a hot-parameter or perOrigin rule.
type valuesGate struct {
	*values
	concurrent bool
	doubted    atomic.Bool // the log has been asked to see that it gets values
	key        string
	quota      func(key string) Quota // nil unless the limit is shared
}

func valuesBuilder(all *allowances) builder {
	all.memory = max(leastMemory, all.usual.local.Memory())
	for _, a := range all.except {
		all.memory = max(all.memory, a.local.Memory())
	}
	return func(ch *Chain, old gate, key string) gate {
		g := &valuesGate{concurrent: all.usual.concurrent}
		if all.usual.cluster && ch.table.config.Quota != nil {
			g.key, g.quota = key, ch.table.config.Quota
		}
		// The values hold quotas for the old key, which no other instance would use.
		if old, ok := old.(*valuesGate); ok && (old.quotaKey == g.key || old.quotaKey == "" || g.key == "") {
			g.values = old.values
		} else {
			shards := 1
			if all.maxKeys >= leastToShard {
				shards = valueShards
			}
			g.values = &values{shards: make([]atomic.Pointer[valueShard], shards), forgotten: &ch.table.forgotten}
		}
		g.quotaKey = cmp.Or(g.key, g.quotaKey)
		g.allowances.Store(all)
		return g
	}
}

func (g *valuesGate) take(r request, v value) (ticket, time.Duration) {
	text := v.text
	if v.kind != textKind {
		text = string(v.appendNumber(new(digits))) // neither leaves the stack
	}
	if g.quota != nil {
		if t, wait, answered := g.takeShared(r, text); answered {
			return t, wait
		}
	}
	shard, a := g.lock(text)
	item := g.remember(shard, text, r.now)
	p := &item.Value
	t, wait := ticket{}, limit.Never
	switch {
	case !g.concurrent:
		t, wait = ticketFor(p.meter.Take(&a.local, r.now, r.weight, r.deadline))
	case p.inFlight < a.concurrency:
		p.addInFlight(1)
		wait = 0
	}
	if wait > 0 {
		shard.table.Raise(item, heat.Refused)
	} else if !g.concurrent && p.meter.Full() {
		shard.table.Raise(item, heat.Spent)
	}
	p.count(wait > 0)
	shard.mu.Unlock()
	t.item, t.waited = item, g.quota != nil // for the store to fail
	return t, wait
}

// takeShared asks the store, and holds no lock meanwhile.
func (g *valuesGate) takeShared(r request, text string) (t ticket, wait time.Duration, answered bool) {
	shard, a := g.lock(text)
	if !a.cluster {
		shard.mu.Unlock()
		return ticket{}, 0, false
	}
	item := g.remember(shard, text, r.now)
	if item.Value.quota == nil {
		item.Value.quota = g.quota(g.key + " " + item.Key)
	}
	quota := item.Value.quota
	shard.mu.Unlock()
	if t, wait, answered = takeShared(quota, &a.fleet, r.weight); answered {
		shard.mu.Lock()
		item.Value.count(wait > 0)
		shard.mu.Unlock()
		t.item = item
	}
	return t, wait, answered
}

func (g *valuesGate) wait(r request, v value) time.Duration {
	if g.concurrent || g.quota != nil {
		return 0
	}
	text := v.String()
	shard, a := g.lock(text)
	defer shard.mu.Unlock()
	if item := shard.table.Peek(text); item != nil {
		return item.Value.meter.Wait(&a.local, r.now, r.weight)
	}
	if a.local.Limit == 0 || r.weight > a.local.Limit+a.local.Burst {
		return limit.Never
	}
	return 0
}

func (g *valuesGate) undo(t ticket, weight int64) {
	p := &t.item.Value
	p.shard.mu.Lock()
	defer p.shard.mu.Unlock()
	p.passed--
	switch {
	case g.concurrent:
		p.addInFlight(-1)
	case t.shared:
		p.quota.Undo(t.n, weight)
	default:
		p.meter.Undo(t.verdict(), weight)
	}
}

func (g *valuesGate) exit(t ticket, _ ending) {
	if g.concurrent {
		p := &t.item.Value
		p.shard.mu.Lock()
		defer p.shard.mu.Unlock()
		p.addInFlight(-1)
	}
}

func (g *valuesGate) busy() bool {
	for shard := range g.lockedShards() {
		if shard.inFlight > 0 {
			return true
		}
	}
	return false
}

func (g *valuesGate) arrive(t ticket, v value, now, late time.Duration) bool {
	shard, a := g.lock(v.String())
	defer shard.mu.Unlock()
	return t.item.Value.meter.Arrive(&a.local, t.verdict(), now, late)
}

func (g *valuesGate) continues(old gate) bool {
	was, ok := old.(*valuesGate)
	return ok && was.values == g.values
}
