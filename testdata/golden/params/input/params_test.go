package params

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	sentinel "github.com/sentinel/sentinel/runtime"
	"github.com/sentinel/sentinel/runtime/sentineltest"
)

func TestEachValueReachesItsRule(t *testing.T) {
	full := &Request{&Meta{true}, "eu", &Account{9}, new(20), []string{"a"}}
	for param, value := range map[string]string{
		"id": "7", "req.Region": "eu", "req.Account.ID": "9", "req.Trial": "true", "req.Limit": "20", "tenant": "acme", "first": "a",
	} {
		ctx := sentineltest.Rules(t, fmt.Sprintf(`hotParam: [{resource: order.find, param: %s, limit: 100, except: {%s: 0}}]`, param, value))
		assert.ErrorIs(t, Find(context.WithValue(ctx, tenantKey{}, "acme"), 7, full), sentinel.ErrBlocked, param)
		assert.NoError(t, Find(ctx, 8, &Request{}), param)
		assert.NoError(t, Find(ctx, 8, nil), param)
	}
}

func TestANilOnThePathIsNoValue(t *testing.T) {
	ctx := sentineltest.Rules(t, `hotParam: [{resource: order export, param: account, limit: 0}, {resource: shard.put, param: shard, limit: 0}]`)
	lookups = 0
	assert.NoError(t, Export(ctx, Request{}, 0))
	assert.ErrorIs(t, Export(ctx, Request{Account: &Account{}}, 0), sentinel.ErrBlocked)
	assert.Equal(t, 2, lookups, "once for each call")
	assert.NoError(t, (*Shard)(nil).Put(ctx))
	assert.ErrorIs(t, new(Shard).Put(ctx), sentinel.ErrBlocked)
}

func TestASlicePastTheEndIsNoValue(t *testing.T) {
	ctx := sentineltest.Rules(t, `hotParam: [{resource: route, param: country, limit: 0}]`)
	assert.NoError(t, Route(ctx, "+4"))
	assert.ErrorIs(t, Route(ctx, "+44"), sentinel.ErrBlocked)
}

func TestWeight(t *testing.T) {
	ctx := sentineltest.Rules(t, `flow: [{pattern: ".*", limit: 4, per: 1h}]`)
	assert.NoError(t, Find(ctx, 1, &Request{Rows: make([]string, 3)}))
	assert.NoError(t, Find(ctx, 1, nil))
	assert.ErrorIs(t, Find(ctx, 1, &Request{}), sentinel.ErrBlocked)
	assert.ErrorIs(t, Export(ctx, Request{}, 4*time.Hour), sentinel.ErrBlocked)
	assert.NoError(t, Export(ctx, Request{}, 3*time.Hour))
}

func TestPassingCallDoesNotAllocate(t *testing.T) {
	ctx := sentineltest.Rules(t, `hotParam: [{resource: order.find, param: req.Region, limit: 1000000}]`)
	assert.Zero(t, testing.AllocsPerRun(100, func() { _ = Find(ctx, 1000, &Request{Region: "eu"}) }))
}
