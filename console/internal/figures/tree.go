package figures

import (
	"cmp"
	"slices"

	"github.com/sentinel/sentinel/runtime/node"
)

const maxTreeNodes = 500

type tree struct {
	branch
	Omitted int `json:"omitted"`
}

type branch struct {
	traffic
	Kind     node.Kind `json:"kind"`
	Children []branch  `json:"children,omitempty"`
}

// prune keeps the busiest of the nodes that match the search or lie under one
// that does, and the way to each from the root.
func prune(root node.Node, q Query) *tree {
	parents := map[*node.Node]*node.Node{}
	var matches []*node.Node
	var visit func(parent *node.Node, matched bool)
	visit = func(parent *node.Node, matched bool) {
		for i := range parent.Children {
			n := &parent.Children[i]
			parents[n] = parent
			within := matched || q.matches(n.Name)
			if within {
				matches = append(matches, n)
			}
			visit(n, within)
		}
	}
	visit(&root, false)
	slices.SortStableFunc(matches, func(a, b *node.Node) int { return cmp.Compare(calls(b), calls(a)) })

	kept := map[*node.Node]bool{&root: true}
	omitted := 0
	for _, n := range matches {
		if len(kept) > maxTreeNodes && !kept[n] {
			omitted++
			continue
		}
		for ; !kept[n]; n = parents[n] {
			kept[n] = true
		}
	}
	return &tree{branchOf(&root, kept), omitted}
}

func branchOf(n *node.Node, kept map[*node.Node]bool) branch {
	b := branch{traffic: trafficOf(*n), Kind: n.Kind}
	for i := range n.Children {
		if child := &n.Children[i]; kept[child] {
			b.Children = append(b.Children, branchOf(child, kept))
		}
	}
	return b
}
