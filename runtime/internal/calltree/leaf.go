package calltree

import (
	"iter"
	"sync/atomic"
	"time"

	"github.com/sentinel/sentinel/runtime/internal/lane"
	"github.com/sentinel/sentinel/runtime/stat"
)

// collisionsToSpread is how many collisions in one second make a leaf take a
// window per core. Windows cost memory, so only a busy leaf earns them.
const collisionsToSpread = 64

// Key is everything, besides its resource, that a call is filed under.
type Key struct {
	Entrance, Origin string
	Inbound          bool
	Nested           bool // made from inside another guarded call
}

// equals is == that can be inlined, and tries the cheap fields first.
func (k *Key) equals(other *Key) bool {
	return k.Inbound == other.Inbound && k.Nested == other.Nested && k.Origin == other.Origin && k.Entrance == other.Entrance
}

// A Leaf is the one place where a call is counted.
type Leaf struct {
	Path   *Path
	lanes  atomic.Pointer[[lane.Count]atomic.Pointer[stat.Window]]
	window stat.Window
	key    Key
	// The current second, above the number of collisions in it.
	collisions atomic.Int64
}

// Window returns the window that a call should count in, and its lane.
func (l *Leaf) Window() (*stat.Window, lane.ID) {
	if l.lanes.Load() == nil {
		return &l.window, 0
	}
	return l.laneWindow()
}

func (l *Leaf) laneWindow() (*stat.Window, lane.ID) {
	id := lane.Pick()
	place := &l.lanes.Load()[id]
	if place.Load() == nil {
		place.CompareAndSwap(nil, &stat.Window{Buckets: l.window.Buckets})
	}
	return place.Load(), id
}

// Collided notes that two calls counted in one window at the same moment.
func (l *Leaf) Collided(now time.Duration) {
	if l.lanes.Load() != nil {
		return
	}
	second := int64(now/time.Second) << 16
	switch n := l.collisions.Add(1) - second; {
	case n <= 0:
		l.collisions.Store(second + 1)
	case n >= collisionsToSpread:
		l.lanes.CompareAndSwap(nil, new([lane.Count]atomic.Pointer[stat.Window]))
	}
}

func (l *Leaf) windows() iter.Seq[*stat.Window] {
	return func(yield func(*stat.Window) bool) {
		more, lanes := yield(&l.window), l.lanes.Load()
		for id := 0; more && lanes != nil && id < lane.Count; id++ {
			if w := lanes[id].Load(); w != nil {
				more = yield(w)
			}
		}
	}
}
