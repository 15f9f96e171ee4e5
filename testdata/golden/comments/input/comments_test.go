package comments

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestEmbed(t *testing.T) { assert.Equal(t, "hello", strings.TrimSpace(greeting)) }

func TestStatementsKnowWhereTheyStand(t *testing.T) {
	src, err := os.ReadFile("embed.go")
	require.NoError(t, err)
	at := func(comment string) string {
		before, _, _ := strings.Cut(string(src), comment)
		return fmt.Sprint("embed.go:", strings.Count(before, "\n")+1)
	}
	where, _ := Where()
	assert.Equal(t, at("// in the body"), where)
	assert.Equal(t, at("// below it"), Below())
}
