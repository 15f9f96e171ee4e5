package sentinel_test

import (
	"runtime"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	sentinel "github.com/sentinel/sentinel/runtime"
)

func TestListenersGetEventsInOrderAndMayCallBack(t *testing.T) {
	var engine rig
	var heard []sentinel.BreakerState
	run(t, "breaker: [{resource: r, errorCount: 1, minCalls: 1}]", func(r rig) {
		synctest.Wait()
		engine = r
		r.expect("F")
		r.at(5 * time.Second).expect("P")
		synctest.Wait()
		assert.Equal(r, []sentinel.BreakerState{"open", "half-open", "closed"}, heard)
		assert.Zero(r, r.Status().Rules)
	}, sentinel.Listener(func(e sentinel.Event) {
		if e.Kind != sentinel.EventBreaker {
			return
		}
		heard = append(heard, e.To)
		if engine.stats(); e.To == sentinel.BreakerClosed {
			engine.reload("{}")
			engine.Close()
		}
	}))
}

func TestAStuckListenerMissesEventsAndHoldsUpNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		stuck, heard := make(chan struct{}), 0
		defer close(stuck)
		r := newRig(t, "{}", sentinel.Listener(func(sentinel.Event) { <-stuck }), sentinel.Listener(func(sentinel.Event) { heard++ }))
		for range 1030 {
			synctest.Wait()
			r.reload("{}")
		}
		synctest.Wait()
		assert.EqualValues(t, 6, r.Status().MissedEvents)
		assert.Equal(t, 1031, heard)
		assert.Len(t, r.Events(), 256)
		r.Close()
	})
}

func TestAListenerOutlivesItsPanics(t *testing.T) {
	heard := 0
	run(t, "{}", func(r rig) {
		r.reload("{}")
		r.reload("{}")
		synctest.Wait()
		assert.Equal(r, 3, heard)
		assert.Contains(r, r.log.String(), "a listener panicked")
	}, sentinel.Listener(func(sentinel.Event) {
		if heard++; heard == 1 {
			panic("oops")
		}
		runtime.Goexit()
	}))
}
