package locks

import (
	"io"
	"testing"

	"github.com/stretchr/testify/assert"

	sentinel "github.com/sentinel/sentinel/runtime"
	"github.com/sentinel/sentinel/runtime/sentineltest"
)

func TestResults(t *testing.T) {
	ctx := sentineltest.Rules(t, `flow: [{resource: open, limit: 2, per: 1h}]`)
	cache, err := Open(ctx, 3)
	assert.Equal(t, 3, cache.Size)
	assert.ErrorIs(t, err, io.EOF)
	_, err = Open(ctx, -1)
	assert.ErrorAs(t, err, new(*sentinel.PanicError))
	cache, err = Open(ctx, 3)
	assert.Zero(t, cache.Size)
	assert.ErrorIs(t, err, sentinel.ErrBlocked)
}
