package clock

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestTickerFollowsTimeAndSleepsWhenIdle(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := New(true)
		defer c.Stop()
		for range 2 {
			for range 500 {
				assert.InDelta(t, 0, c.Exact()-c.Now(), float64(tick))
				time.Sleep(300 * time.Microsecond)
			}
			assert.NotZero(t, c.cached.Load())
			time.Sleep(3 * idleTicks * tick)
			assert.True(t, c.asleep.Load())
			assert.Zero(t, c.cached.Load())
		}
	})
}

func TestAStoppedClockStillTellsTheTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := New(true)
		start := c.Now()
		c.Stop()
		time.Sleep(time.Hour)
		assert.InDelta(t, time.Hour, c.Now()-start, float64(tick))
	})
}
