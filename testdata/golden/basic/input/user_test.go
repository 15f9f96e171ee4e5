package user

import (
	"testing"

	"github.com/stretchr/testify/assert"

	sentinel "github.com/sentinel/sentinel/runtime"
	"github.com/sentinel/sentinel/runtime/sentineltest"
)

func TestEachOutcomeHasItsHandler(t *testing.T) {
	engine := sentineltest.Engine(t, `flow: [{resource: user.get, limit: 3, per: 1h}]`)
	ctx := sentinel.WithEngine(t.Context(), engine)
	for _, c := range []struct {
		id   int64
		name string
		err  error
	}{{1, "Ada", nil}, {2, "", ErrNotFound}, {-1, "cached", nil}, {1, "busy", nil}} {
		user, err := GetUser(ctx, c.id)
		assert.Equal(t, c.name, user.Name)
		assert.Equal(t, c.err, err)
	}
	stats, _ := engine.Resource("user.get")
	assert.Equal(t, []int64{3, 1, 1}, []int64{stats.Total.Passed, stats.Total.Failed, stats.Total.Blocked})
}

func TestDefaultNameAndNoHandler(t *testing.T) {
	assert.Equal(t, 1, atStart)
	sentineltest.Default(t, `flow: [{resource: user.Count, limit: 0}]`)
	n, err := Count()
	assert.Zero(t, n)
	assert.ErrorIs(t, err, sentinel.ErrBlocked)
}

func TestPassingCallDoesNotAllocate(t *testing.T) {
	ctx := sentineltest.Rules(t, `flow: [{resource: user.get, limit: 1000000}]`)
	assert.Zero(t, testing.AllocsPerRun(100, func() { _, _ = GetUser(ctx, 1) }))
}
