package stat

import "time"

// Counts are the calls seen in some span of time.
type Counts struct {
	Passed    int64         // calls admitted
	Weight    int64         // their summed weight
	Blocked   int64         // calls refused
	Shadowed  int64         // calls admitted that a shadow rule would have refused
	Completed int64         // calls that ended, in any way
	Failed    int64         // completed calls that were failures
	Elapsed   time.Duration // the summed response time of completed calls
}

// AvgRT is the mean response time, or zero if no call completed.
func (c Counts) AvgRT() time.Duration {
	if c.Completed == 0 {
		return 0
	}
	return c.Elapsed / time.Duration(c.Completed)
}

// Plus returns the sum of c and d.
func (c Counts) Plus(d Counts) Counts { return c.plusTimes(d, 1) }

func (c Counts) minus(d Counts) Counts { return c.plusTimes(d, -1) }

func (c Counts) plusTimes(d Counts, k int64) Counts {
	c.Passed += k * d.Passed
	c.Weight += k * d.Weight
	c.Blocked += k * d.Blocked
	c.Shadowed += k * d.Shadowed
	c.Completed += k * d.Completed
	c.Failed += k * d.Failed
	c.Elapsed += time.Duration(k) * d.Elapsed
	return c
}

// A Bucket holds the counts of the span that begins at Start.
type Bucket struct {
	Start time.Duration
	Counts
}
