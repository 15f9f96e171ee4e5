package chain

import (
	"hash/maphash"
	"sync/atomic"
)

// A directory finds a chain by its name without a lock. Among thousands of
// names a look-up is all cache misses, and this has half of a sync.Map's: chains
// are never removed, so they can stand in one open-addressed array.
type directory struct {
	places atomic.Pointer[[]listing] // at most half full
	len    int
}

type listing struct {
	hash  uint64 // written before the chain is
	chain atomic.Pointer[Chain]
}

var nameSeed = maphash.MakeSeed()

func (d *directory) find(name string) *Chain {
	all := d.places.Load()
	if all == nil {
		return nil
	}
	hash := maphash.String(nameSeed, name)
	for i := hash; ; i++ {
		p := &(*all)[i&uint64(len(*all)-1)]
		if ch := p.chain.Load(); ch == nil || p.hash == hash && ch.name == name {
			return ch
		}
	}
}

// add takes a chain with a new name. Adds must not overlap.
func (d *directory) add(ch *Chain) {
	var all []listing
	if old := d.places.Load(); old != nil {
		all = *old
	}
	if d.len++; 2*d.len > len(all) {
		grown := make([]listing, max(16, 2*len(all)))
		for i := range all {
			if ch := all[i].chain.Load(); ch != nil {
				put(grown, all[i].hash, ch)
			}
		}
		all = grown
		d.places.Store(&grown)
	}
	put(all, maphash.String(nameSeed, ch.name), ch)
}

func put(all []listing, hash uint64, ch *Chain) {
	i := hash & uint64(len(all)-1)
	for all[i].chain.Load() != nil {
		i = (i + 1) & uint64(len(all)-1)
	}
	all[i].hash = hash
	all[i].chain.Store(ch)
}
