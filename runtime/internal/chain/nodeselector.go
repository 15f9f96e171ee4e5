package chain

import "github.com/sentinel/sentinel/runtime/internal/calltree"

// selectNode is the node selector and the cluster builder. Together they pick
// the one leaf where a call is counted: the first by entrance and caller, the
// second by origin.
func (c *Call) selectNode(ch *Chain, route *Route, caller *calltree.Path) {
	t := ch.table
	if !t.counts {
		return
	}
	key := calltree.Key{Inbound: c.inbound}
	if t.selectsNodes {
		key.Entrance, key.Nested = route.Entrance, caller != nil
	} else {
		caller = nil
	}
	if t.buildsClusters {
		key.Origin = route.Origin
	}
	c.leaf = ch.books.nodes.Leaf(key, caller)
	if key == (calltree.Key{}) && ch.plain.Load() == nil {
		ch.plain.Store(c.leaf)
	}
}

// AsCaller describes the call to those that it makes.
func (c *Call) AsCaller() Caller {
	return Caller{c.path, c.within}
}
