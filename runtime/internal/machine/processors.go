package machine

import (
	"io/fs"
	"slices"
	"strconv"
	"strings"

	"github.com/shirou/gopsutil/v4/cpu"
)

// processorShare returns how busy the processors that the process may run on
// have been since the last call, and their number.
func (r *Reader) processorShare() (share float64, processors int, ok bool) {
	times, _ := r.processorTimes(true) // without them, the other measures serve
	list := field(r.files, "proc/self/status", "Cpus_allowed_list:")
	barred := func(t cpu.TimesStat) bool { return !inList(list, strings.TrimPrefix(t.CPU, "cpu")) }
	// If none is listed, there is no list or the container renumbers them.
	if allowed := slices.DeleteFunc(slices.Clone(times), barred); len(allowed) > 0 {
		times = allowed
	}

	var busy, idle float64
	current := make(map[string]cpu.TimesStat, len(times))
	for _, t := range times {
		current[t.CPU] = t
		if before, seen := r.processors[t.CPU]; seen {
			busy += max(busyTime(t)-busyTime(before), 0)
			idle += max(t.Idle+t.Iowait-before.Idle-before.Iowait, 0)
		}
	}
	r.processors = current
	share = busy / (busy + idle)
	return share, len(times), share >= 0 // false for NaN
}

// busyTime leaves out guest time, which is part of user time, and counts
// stolen time, which the process cannot use.
func busyTime(t cpu.TimesStat) float64 {
	return t.User + t.Nice + t.System + t.Irq + t.Softirq + t.Steal
}

// inList reports whether a list such as "0-3,8" holds a processor's number.
func inList(list, number string) bool {
	n, err := strconv.Atoi(number)
	if err != nil {
		return false
	}
	for span := range strings.SplitSeq(list, ",") {
		from, to, isRange := strings.Cut(span, "-")
		if !isRange {
			to = from
		}
		low, lowErr := strconv.Atoi(from)
		high, highErr := strconv.Atoi(to)
		if lowErr == nil && highErr == nil && low <= n && n <= high {
			return true
		}
	}
	return false
}

// field returns the value on a file's line of the form "key value".
func field(files fs.FS, name, key string) string {
	for line := range strings.Lines(text(files, name)) {
		if words := strings.Fields(line); len(words) == 2 && words[0] == key {
			return words[1]
		}
	}
	return ""
}

// text returns a file's content, or nothing if it cannot be read.
func text(files fs.FS, name string) string {
	data, _ := fs.ReadFile(files, name)
	return strings.TrimSpace(string(data))
}
