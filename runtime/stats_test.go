package sentinel_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	sentinel "github.com/sentinel/sentinel/runtime"
	"github.com/sentinel/sentinel/runtime/stat"
)

func (r rig) under(entry *sentinel.Entry) rig {
	r.ctx = entry.Context()
	return r
}

func TestCallTree(t *testing.T) {
	run(t, "flow: [{resource: db, limit: 3}]", func(r rig) {
		order := r.via("web").from("ann").on("order").enter()
		pay := r.under(order).on("pay").enter()
		r.under(pay).on("db").expect("PF")
		r.under(pay).on("order").expect("P")
		r.at(10 * ms)
		pay.Exit(nil)
		r.via("web").on("db").expect("P")
		r.under(order).via("jobs").on("db").expect("B")
		r.on("ping").expect("P")

		assert.Equal(r, `node            passed  blocked  failed  in flight  avg rt
root            3       1        0       1          0s
├─ default      1       0        0       0          0s
│  └─ ping      1       0        0       0          0s
├─ jobs         0       1        0       0          0s
│  └─ db        0       1        0       0          0s
└─ web          2       0        0       1          0s
   └─ order     2       0        0       1          0s
      └─ pay    1       0        0       0          10ms
         └─ db  3       0        1       0          0s
`, r.Tree().String())

		db := r.on("db").stats()
		assert.Equal(r, stat.Counts{Passed: 3, Weight: 3, Blocked: 1, Completed: 3, Failed: 1}, db.Second)
		require.Len(r, db.Origins, 1)
		assert.Equal(r, "ann", db.Origins[0].Name)
		assert.Equal(r, stat.Counts{Passed: 2, Weight: 2, Blocked: 1, Completed: 2, Failed: 1}, db.Origins[0].Total)
	})
}

func TestWindowsOfAResource(t *testing.T) {
	run(t, "{}", func(r rig) {
		r.expect("PP")
		r.at(2950 * ms).expect("P")
		got := r.at(3800 * ms).stats()
		assert.EqualValues(r, 1, got.Second.Passed, "ten buckets reach further back than two")
		assert.EqualValues(r, 3, got.Minute.Passed)
		assert.EqualValues(r, 2, got.Seconds[56].Passed)
		assert.EqualValues(r, r.start.UnixNano(), got.Seconds[56].Start)
		assert.EqualValues(r, 3, got.Histogram[0])
		assert.Zero(r, r.at(2 * time.Minute).Resources()[0].Minute)
	}, sentinel.SecondBuckets(10))
}

func TestTickClockKeepsLimitsToTheMillisecond(t *testing.T) {
	run(t, "flow: [{resource: r, limit: 2}]", func(r rig) {
		r.expect("PPB")
		for t := ms; t < time.Second; t += 7 * ms {
			r.at(t).expect("B")
		}
		r.at(1001*ms + ms/2).take(20 * ms)
		assert.InDelta(r, 20*ms, r.stats().Total.AvgRT()*3, float64(2*ms))
	}, sentinel.TickClock())
}
