package chain

import (
	"sync/atomic"

	"github.com/sentinel/sentinel/runtime/internal/calltree"
	"github.com/sentinel/sentinel/runtime/internal/lane"
)

// books are where the calls of a resource are recorded. Resources past the cap
// share one set.
type books struct {
	name    string
	nodes   *calltree.Resource
	blocked atomic.Pointer[[]lane.Cells] // by the refusing slot's place in the list
	log     logTally
}

func (c *Call) countPass() {
	if c.window != nil && c.window.Pass(c.start, c.weight) {
		c.leaf.Collided(c.start)
	}
}

func (c *Call) countShadowed() {
	if c.window != nil {
		c.window.Shadow(c.start)
	}
}

func (c *Call) countBlock(by *step) {
	if by.traits&counted == 0 {
		return
	}
	if c.window.Block(c.start) {
		c.leaf.Collided(c.start)
	}
	ch := c.plan.chain
	if ch.books.blocked.Load() == nil {
		ch.books.blocked.CompareAndSwap(nil, new(make([]lane.Cells, len(ch.table.config.Slots))))
	}
	(*ch.books.blocked.Load())[by.place].At(c.lane).Add(1)
}
