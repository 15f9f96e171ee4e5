package generics

import (
	"go/scanner"
	"io/fs"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	sentinel "github.com/sentinel/sentinel/runtime"
	"github.com/sentinel/sentinel/runtime/sentineltest"
)

func TestGenerics(t *testing.T) {
	passed, refused := t.Context(), sentineltest.Refuse(t, "all", "generics.Stack.Ping")
	now, err := Now(refused)
	assert.Zero(t, now)
	assert.NoError(t, err)

	n, _ := Lookup(passed, map[string]int{"a": 1}, "a")
	assert.Equal(t, 1, n)
	n, _ = Lookup(refused, map[string]int{"a": 1}, "a")
	assert.Zero(t, n)

	_, _, _, err = Make[int, string](refused)
	assert.ErrorIs(t, err, sentinel.ErrBlocked)
	assert.Equal(t, []int{1, 2}, Sort(passed, []int{2, 1}))
	assert.Equal(t, []int{2, 1}, Sort(refused, []int{2, 1}))
	assert.Equal(t, "a", Longest(refused, []string{"a", "b"}))
	assert.Equal(t, time.Second, Latest(refused, []time.Duration{time.Second, time.Hour}))
	assert.NotNil(t, Times(refused))

	stack := &Stack[int]{[]int{1, 2}}
	assert.Equal(t, []int{2, 2, 1}, []int{stack.Pop(refused), stack.Pop(passed), stack.Pop(passed)})
	assert.ErrorIs(t, stack.Ping(refused), sentinel.ErrBlocked)
}

func succeeded[E error](fromBody bool, _ E) bool { return fromBody }

func TestAZeroErrorOfAnyTypeIsNoError(t *testing.T) {
	ctx := t.Context()
	assert.True(t, succeeded(Try[error](ctx, nil)))
	assert.True(t, succeeded(Try[*fs.PathError](ctx, nil)))
	assert.True(t, succeeded(Try[scanner.ErrorList](ctx, nil)))
	assert.False(t, succeeded(Try(ctx, fs.ErrClosed)))
	assert.False(t, succeeded(Try(ctx, scanner.ErrorList{{}})))
}
