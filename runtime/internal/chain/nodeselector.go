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
	if caller == nil && !c.inbound && *route == (Route{}) {
		c.leaf = ch.books.nodes.Plain()
	}
	if c.leaf == nil {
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
	}
	c.window, c.lane = c.leaf.Window()
}

// Path is the call's place in the tree, for the calls that it makes. It is nil
// if no tree is kept.
func (c *Call) Path() *calltree.Path {
	if c.leaf == nil {
		return nil
	}
	return c.leaf.Path
}
