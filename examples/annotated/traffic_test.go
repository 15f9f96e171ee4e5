package main

import (
	"os"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sentinel/sentinel/runtime/sentineltest"
)

func TestTheStory(t *testing.T) {
	rules, err := os.ReadFile("../../sentinel.yaml")
	require.NoError(t, err)
	synctest.Test(t, func(t *testing.T) {
		var out strings.Builder
		tell(t.Context(), &out, sentineltest.Engine(t, string(rules)))
		for _, line := range []string{
			`1  a quiet morning +60 +0 +20 +0 +0  closed`,
			`4 +100 +300 +30 +0 +0  closed`,
			`6 +60 +0 +0 +20 +0  open`,
			`10  all is well +60 +0 +20 +0 +0  closed`,
			`└─ checkout +220 `,
		} {
			assert.Regexp(t, line, out.String())
		}
	})
}
