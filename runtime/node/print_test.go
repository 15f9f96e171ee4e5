package node_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/sentinel/sentinel/runtime/node"
)

func TestNamesStayText(t *testing.T) {
	tree := node.Node{Name: "root", Children: []node.Node{{Name: "a\tb\n\x1b[2J\xff"}, {Name: "größe"}}}
	assert.Equal(t, `node                    passed  blocked  failed  in flight  avg rt
root                    0       0        0       0          0s
├─ "a\tb\n\x1b[2J\xff"  0       0        0       0          0s
└─ größe                0       0        0       0          0s
`, tree.String())
}
