// Package machine measures the load average and CPU use for system rules.
//
// A process can run out of CPU in three ways, and the reading is its share of
// whichever is nearest:
//
//   - the quota of its cgroup or of one above it, counting all that runs there;
//   - the processors it may run on, counting all that runs on them, unless a
//     quota is smaller than they are, when the neighbours are not its concern;
//   - GOMAXPROCS.
package machine

import (
	"io/fs"
	"math"
	"os"
	"runtime"
	"time"

	"github.com/shirou/gopsutil/v4/cpu"
	"github.com/shirou/gopsutil/v4/load"
)

// Reading is the state of the machine. Its numbers are always finite.
type Reading struct {
	CPU     float64 // from 0 to 1, since the previous reading
	Load    float64 // the one-minute load average; in a container, the host's
	HasCPU  bool
	HasLoad bool
}

// Reader takes readings. It is for one goroutine at a time.
type Reader struct {
	host
	cgroups    cgroups
	readAt     time.Time
	meters     map[string]meter // by cgroup folder, and "" for the process
	processors map[string]cpu.TimesStat
}

// host is all that a Reader asks of the system.
type host struct {
	files          fs.FS
	loadAverage    func() (*load.AvgStat, error)
	processorTimes func(each bool) ([]cpu.TimesStat, error)
	processTime    func() (time.Duration, bool)
	maxProcs       func() int
}

// NewReader returns a Reader of this machine. It does no I/O.
func NewReader() *Reader {
	h := host{
		files:          os.DirFS("/"),
		loadAverage:    load.Avg,
		processorTimes: cpu.Times,
		processTime:    processTime,
		maxProcs:       func() int { return runtime.GOMAXPROCS(0) },
	}
	if runtime.GOOS == "windows" {
		// Windows has no load average. gopsutil imitates one with a goroutine
		// that would outlive the engine.
		h.loadAverage = nil
	}
	return &Reader{host: h}
}

// Read takes a reading. There is no CPU in the first, nor in one that is no
// later than the one before.
func (r *Reader) Read(now time.Time) Reading {
	var reading Reading
	if r.loadAverage != nil {
		if avg, err := r.loadAverage(); err == nil && avg.Load1 >= 0 && !math.IsInf(avg.Load1, 0) {
			reading.Load, reading.HasLoad = avg.Load1, true
		}
	}
	if !now.Equal(r.readAt) {
		reading.CPU, reading.HasCPU = r.cpu(now.Sub(r.readAt))
		r.readAt = now
	}
	return reading
}

func (r *Reader) cpu(elapsed time.Duration) (highest float64, known bool) {
	budgets := r.cgroups.budgets(r.files, r.processTime)
	busy, processors, ok := r.processorShare()
	confined := false
	for _, b := range budgets {
		confined = confined || b.cores < float64(processors)
	}
	if ok && !confined && elapsed > 0 {
		highest, known = busy, true
	}

	if used, ok := r.processTime(); ok {
		budgets = append(budgets, budget{used: used, cores: float64(r.maxProcs())})
	}
	meters := make(map[string]meter, len(budgets))
	for _, b := range budgets {
		m, seen := r.meters[b.name]
		if !seen || elapsed <= 0 || b.used < m.counted {
			meters[b.name] = meter{counted: b.used}
			continue
		}
		highest, known = max(highest, m.share(b, elapsed)), true
		meters[b.name] = m
	}
	r.meters = meters
	return highest, known
}
