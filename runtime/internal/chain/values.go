package chain

import (
	"cmp"
	"hash/maphash"
	"iter"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sentinel/sentinel/runtime/internal/heat"
	"github.com/sentinel/sentinel/runtime/internal/limit"
)

const (
	// A large table is split, so that cores seldom wait for each other. A small
	// one is not, so that it forgets in exactly the order of heat.
	valueShards  = 16
	leastToShard = 4096
	// leastMemory keeps an idle value long enough to be seen among the hottest.
	leastMemory = 10 * time.Second
)

var shardSeed = maphash.MakeSeed()

// allowances are the limits of a rule that counts each value, or origin, apart.
type allowances struct {
	usual   *allowance
	except  map[string]*allowance
	maxKeys int
	memory  time.Duration // how long an idle value matters
}

// perValue is the state of one value.
type perValue struct {
	shard           *valueShard
	meter           limit.Meter
	inFlight        int64
	quota           Quota
	passed, blocked int64
}

type valueShard struct {
	mu       sync.Mutex
	calls    uint
	inFlight int64
	table    heat.Table[perValue]
}

// values outlives the edits of its rule.
type values struct {
	// Read under a shard's lock, so that no meter goes back to an older spec.
	allowances atomic.Pointer[allowances]
	shards     []atomic.Pointer[valueShard] // each made on first use
	count      atomic.Int64
	forgotten  *atomic.Int64
	quotaKey   string // that the values' quotas were made with, if any
}

// A valuesGate enforces a hot-parameter or perOrigin rule.
type valuesGate struct {
	*values
	concurrent bool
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

// lock returns the shard of a value, locked, and the value's allowance.
func (v *values) lock(text string) (*valueShard, *allowance) {
	place := &v.shards[0]
	if len(v.shards) > 1 {
		place = &v.shards[maphash.String(shardSeed, text)%valueShards]
	}
	if place.Load() == nil {
		place.CompareAndSwap(nil, &valueShard{table: heat.Table[perValue]{Busy: func(p *perValue) bool { return p.inFlight > 0 }}})
	}
	shard := place.Load()
	shard.mu.Lock()
	all := v.allowances.Load()
	if len(all.except) > 0 {
		if a := all.except[text]; a != nil {
			return shard, a
		}
	}
	return shard, all.usual
}

func (v *values) remember(shard *valueShard, text string, now time.Duration) *heat.Item[perValue] {
	item := shard.table.Touch(text, now)
	// Known values sweep too, now and then, so that a past flood does not linger.
	if shard.calls++; item != nil && shard.calls%64 != 0 {
		return item
	}
	all := v.allowances.Load()
	if dropped := shard.table.Sweep(now - all.memory); dropped > 0 {
		v.count.Add(int64(-dropped))
	}
	if item != nil {
		return item
	}
	count := v.count.Add(1)
	// Two at a time, so that the table comes down to a lowered maxKeys.
	// One of many shards keeps a few, or it would have only hot ones to choose from.
	spared := min(4, len(v.shards)-1)
	for i := 0; i < 2 && count > int64(all.maxKeys) && shard.table.Len() > spared && shard.table.Evict(); i++ {
		count = v.count.Add(-1)
		v.forgotten.Add(1)
	}
	item = shard.table.Add(text, now)
	item.Value.shard = shard
	return item
}

func (g *valuesGate) take(r request, v value) (ticket, time.Duration) {
	text := v.text
	if v.kind != textKind {
		text = string(v.appendNumber(new(digits))) // neither leaves the stack
	}
	shard, a := g.lock(text)
	item := g.remember(shard, text, r.now)
	p := &item.Value
	t, wait, heated := ticket{}, limit.Never, heat.Once
	if g.quota != nil && a.cluster {
		if p.quota == nil {
			p.quota = g.quota(g.key + " " + item.Key)
		}
		quota, answered := p.quota, false
		shard.mu.Unlock()
		t, wait, answered = takeShared(quota, &a.fleet, r.weight)
		shard, a = g.lock(text)
		if answered {
			defer shard.mu.Unlock()
			return p.record(item, t, wait)
		}
		item = g.remember(shard, text, r.now) // it may have been forgotten meanwhile
		p = &item.Value
	}
	switch {
	case !g.concurrent:
		if t, wait = ticketFor(p.meter.Take(&a.local, r.now, r.weight, r.deadline)); p.meter.Full() {
			heated = heat.Spent
		}
	case p.inFlight < a.concurrency:
		p.addInFlight(1)
		wait = 0
	}
	t.waited = g.quota != nil // for the store to fail
	if wait > 0 {
		heated = heat.Refused
	}
	shard.table.Raise(item, heated)
	t, wait = p.record(item, t, wait)
	shard.mu.Unlock()
	return t, wait
}

func (p *perValue) record(item *heat.Item[perValue], t ticket, wait time.Duration) (ticket, time.Duration) {
	if wait > 0 {
		p.blocked++
	} else {
		p.passed++
	}
	t.item = item
	return t, wait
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

func (p *perValue) addInFlight(n int64) {
	p.inFlight += n
	p.shard.inFlight += n
}

func (g *valuesGate) busy() bool {
	for shard := range g.lockedShards() {
		if shard.inFlight > 0 {
			return true
		}
	}
	return false
}

// lockedShards yields each shard that is in use, holding its lock.
func (v *values) lockedShards() iter.Seq[*valueShard] {
	return func(yield func(*valueShard) bool) {
		for i, more := 0, true; more && i < len(v.shards); i++ {
			if shard := v.shards[i].Load(); shard != nil {
				shard.mu.Lock()
				more = yield(shard)
				shard.mu.Unlock()
			}
		}
	}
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
