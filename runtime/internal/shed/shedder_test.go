package shed

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/sentinel/sentinel/runtime/internal/machine"
)

const (
	ms    = time.Millisecond
	epoch = 1000 * time.Hour
)

func newShedder(t Thresholds) *Shedder {
	s := new(Shedder)
	s.Configure(t)
	return s
}

// The service can do 1,000 calls a second. Its CPU shows that lag samples later.
func TestCPUSettlesAtTheThreshold(t *testing.T) {
	for _, c := range []struct{ demand, lag int }{{2000, 0}, {2000, 2}, {10000, 1}} {
		t.Run(fmt.Sprint(c), func(t *testing.T) {
			s := newShedder(Thresholds{CPU: 0.8})
			now, usage := epoch, make([]float64, c.lag)
			sample := func(demand int) float64 {
				admitted := 0
				for range demand / 4 {
					if now += time.Second / time.Duration(demand); s.Enter(now) {
						admitted++
						s.Exit(now, ms)
					}
				}
				usage = append(usage, min(1, float64(admitted)/250))
				s.Observe(machine.Reading{CPU: usage[len(usage)-1-c.lag], HasCPU: true})
				return usage[len(usage)-1]
			}
			for i := range 4 * 60 {
				if cpu := sample(c.demand); i >= 4*15 {
					assert.InDelta(t, 0.8, cpu, 0.03, "sample %d", i)
				}
			}
			assert.InDelta(t, 800/float64(c.demand), s.Admitted(now), 0.03)
			for range 4 * 10 {
				sample(500)
			}
			assert.Equal(t, 1.0, s.Admitted(now), "it lets go once demand falls")
		})
	}
}

// The service has ten workers that take 10 ms a call, and an endless queue.
func TestResponseTimeSettlesAtTheThreshold(t *testing.T) {
	s := newShedder(Thresholds{AvgRT: 50 * ms})
	type job struct{ start, end time.Duration }
	var jobs []job
	workers := make([]time.Duration, 10)
	var done, elapsed [60]time.Duration
	for now := epoch; now < epoch+time.Minute; now += ms / 2 {
		for ; len(jobs) > 0 && jobs[0].end <= now; jobs = jobs[1:] {
			s.Exit(now, now-jobs[0].start)
			done[(now-epoch)/time.Second]++
			elapsed[(now-epoch)/time.Second] += now - jobs[0].start
		}
		if s.Enter(now) {
			free := &workers[slices.Index(workers, slices.Min(workers))]
			*free = max(*free, now) + 10*ms
			jobs = append(jobs, job{now, *free})
		}
	}
	for second := 5; second < 60; second++ {
		assert.InDelta(t, 1000, int(done[second]), 20, "throughput in second %d", second)
		assert.InEpsilon(t, 50*ms, elapsed[second]/done[second], 0.15, "response time in second %d", second)
	}
}

func TestHungCallsDoNotStopRecovery(t *testing.T) {
	s := newShedder(Thresholds{AvgRT: 50 * ms})
	for range 6 {
		s.Enter(epoch)
	}
	s.Exit(epoch+400*ms, 400*ms)
	refused := map[time.Duration]int{}
	for now := epoch + 500*ms; now < epoch+30*time.Second; now += 10 * ms {
		if s.Enter(now) {
			s.Exit(now, 0)
		} else {
			refused[(now-epoch)/time.Second]++
		}
	}
	assert.Positive(t, refused[1])
	assert.Zero(t, refused[29])
	for second, n := range refused {
		assert.Less(t, n, 100, "second %d admitted nothing", second)
	}
}

func TestLoadShedsOnlyPastTheEstimatedCapacity(t *testing.T) {
	s := newShedder(Thresholds{Load: 4})
	for range 100 {
		s.Enter(epoch)
		s.Exit(epoch, 20*ms)
	}
	admitted := func() (n int) {
		for n < 100 && s.Enter(epoch) {
			n++
		}
		for range n {
			s.Undo()
		}
		return n
	}
	s.Observe(machine.Reading{Load: 5, HasLoad: true})
	assert.Equal(t, 5, admitted(), "200 calls a second at 20 ms carry 4; the call that finds 5 is refused")
	s.Observe(machine.Reading{Load: 3, HasLoad: true})
	assert.Equal(t, 100, admitted())
	s.Observe(machine.Reading{Load: 5})
	assert.Equal(t, 100, admitted(), "a load that cannot be read sheds nothing")
}

func TestSheddingForCPULeavesTheCeilingAlone(t *testing.T) {
	s := newShedder(Thresholds{AvgRT: 50 * ms, CPU: 0.5})
	s.Observe(machine.Reading{CPU: 1, HasCPU: true})
	for now := epoch; now < epoch+time.Minute; now += ms {
		if s.Enter(now) {
			s.Exit(now, 60*ms-min(59*ms, (now-epoch)/100))
		}
	}
	assert.Less(t, s.Admitted(epoch+time.Minute), 1.0)
	assert.Zero(t, s.ceiling.load())
}
