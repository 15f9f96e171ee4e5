package chain

import (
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

// values is the bounded table of what each value has spent. It outlives the edits of its rule.
type values struct {
	// Read under a shard's lock, so that no meter goes back to an older spec.
	allowances atomic.Pointer[allowances]
	shards     []atomic.Pointer[valueShard] // each made on first use
	count      atomic.Int64
	forgotten  *atomic.Int64
	quotaKey   string // that the values' quotas were made with, if any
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

func (p *perValue) count(refused bool) {
	if refused {
		p.blocked++
	} else {
		p.passed++
	}
}

func (p *perValue) addInFlight(n int64) {
	p.inFlight += n
	p.shard.inFlight += n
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
