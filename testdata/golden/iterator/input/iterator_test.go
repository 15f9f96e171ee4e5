package iterator

import (
	"context"
	"errors"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	sentinel "github.com/sentinel/sentinel/runtime"
	"github.com/sentinel/sentinel/runtime/sentineltest"
)

func ok() error        { return nil }
func bad() error       { return errors.New("bad") }
func cancelled() error { return context.Canceled }
func explode() error   { panic("boom") }

func collect(seq Rows) (all string) {
	for row, err := range seq {
		all += fmt.Sprintf("[%d %v]", row, err)
	}
	return all
}

func TestOutcomes(t *testing.T) {
	type steps = []func() error
	for _, c := range []struct {
		f        func(context.Context, ...func() error) Rows
		steps    steps
		want     string
		failures int64
	}{
		{Plain, steps{ok, ok}, "[1 <nil>][2 <nil>]", 0},
		{Plain, steps{bad, ok}, "[1 bad][2 <nil>]", 1},
		{Full, steps{ok, end}, "[1 <nil>][2 EOF]", 0},
		{Full, steps{ok, bad, ok}, "[1 <nil>][-1 <nil>]", 1},
		{Full, steps{cancelled}, "[1 context canceled]", 0},
		{Full, steps{ok, explode}, "[1 <nil>][-1 <nil>]", 1},
		{Judged, nil, "[1 <nil>]", 0},
		{Judged, steps{ok}, "[1 <nil>][2 <nil>]", 1},
	} {
		engine := sentineltest.Engine(t, `{}`)
		assert.Equal(t, c.want, collect(c.f(sentinel.WithEngine(t.Context(), engine), c.steps...)))
		stats, _ := engine.Resource("it")
		assert.Equal(t, []int64{1, c.failures}, []int64{stats.Total.Completed, stats.Total.Failed}, c.want)
	}
}

func TestInFlightWhileRanged(t *testing.T) {
	ctx := sentineltest.Rules(t, `flow: [{resource: it, concurrency: 1}]`)
	outer, inner := Plain(ctx, ok, ok), Plain(ctx, ok)
	for _, err := range outer {
		assert.NoError(t, err)
		for _, err := range inner {
			assert.ErrorIs(t, err, sentinel.ErrBlocked)
		}
		assert.Equal(t, "[-1 <nil>]", collect(Full(ctx, ok)))
		assert.Empty(t, collect(Judged(ctx)))
		break
	}
	assert.Equal(t, "[1 <nil>]", collect(inner))
}

func TestTheLoopsOwnPanicIsNotRecovered(t *testing.T) {
	ctx := sentineltest.Rules(t, `flow: [{resource: it, concurrency: 1}]`)
	assert.PanicsWithValue(t, "mine", func() {
		for _, err := range Full(ctx, ok) {
			assert.NoError(t, err)
			panic("mine")
		}
	})
	assert.Equal(t, "[1 <nil>]", collect(Plain(ctx, ok)))
}
