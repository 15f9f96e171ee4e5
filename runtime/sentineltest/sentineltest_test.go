package sentineltest_test

import (
	"context"
	"os"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	sentinel "github.com/sentinel/sentinel/runtime"
	"github.com/sentinel/sentinel/runtime/sentineltest"
)

func getUser(ctx context.Context) error {
	return sentinel.Do(ctx, "user.get", func(context.Context) error { return nil })
}

func TestRefuse(t *testing.T) {
	t.Parallel()
	ctx := sentineltest.Refuse(t, "user.get")
	assert.ErrorIs(t, getUser(ctx), sentinel.ErrBlocked)
	assert.NoError(t, getUser(sentineltest.Refuse(t)))
	assert.NoError(t, getUser(sentineltest.Refuse(t, "user.*", "a: [b")))
}

func TestDailyQuota(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx := sentineltest.Rules(t, `flow: [{resource: user.get, limit: 1, per: 1d}]`)
		assert.NoError(t, getUser(ctx))
		assert.ErrorIs(t, getUser(ctx), sentinel.ErrBlocked)
		time.Sleep(24 * time.Hour)
		assert.NoError(t, getUser(ctx))
	})
}

func TestRulesIndentedAsGo(t *testing.T) {
	ctx := sentineltest.Rules(t, `
		flow:
			- resource: user.get
			  limit: 0
		breaker:
		  - {resource: user.get, errorRatio: 0.5}
	`)
	assert.ErrorIs(t, getUser(ctx), sentinel.ErrBlocked)
}

func TestTheRealFile(t *testing.T) {
	rules, err := os.ReadFile("../../sentinel.yaml")
	require.NoError(t, err)
	ctx := sentineltest.Rules(t, string(rules))
	assert.NoError(t, getUser(ctx))
}

func TestDefaultLastsForTheTest(t *testing.T) {
	t.Run("inside", func(t *testing.T) {
		sentineltest.Default(t, `flow: [{resource: user.get, limit: 0}]`)
		assert.ErrorIs(t, getUser(t.Context()), sentinel.ErrBlocked)
	})
	assert.NoError(t, getUser(t.Context()))
}
