package tests_test

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"

	"example.com/app/tests"
	"example.com/app/tests/store"
	"github.com/sentinel/sentinel/runtime/sentineltest"
)

//sentinel:resource blockHandler=tests.Spare
func outer(context.Context) tests.Item { return store.Empty() }

//sentinel:resource blockHandler=store.Empty
func stored(context.Context) tests.Item { return tests.Item{} }

func TestRefused(t *testing.T) {
	ctx := sentineltest.Refuse(t, "tests.Inner", "tests_test.outer", "tests_test.stored")
	assert.Equal(t, []string{"spare", "spare", "empty"}, []string{tests.Inner(ctx).Name, outer(ctx).Name, stored(ctx).Name})
}
