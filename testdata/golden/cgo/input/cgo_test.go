//go:build cgo

package cgo

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/sentinel/sentinel/runtime/sentineltest"
)

func TestSum(t *testing.T) {
	sentineltest.Default(t, `flow: [{resource: all, limit: 3, per: 1h}]`)
	n, _ := Sum(1, 2)
	assert.Equal(t, 3, n)
	n, _ = Sum(1, 2)
	assert.Equal(t, -1, n)
}
