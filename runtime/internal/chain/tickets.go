package chain

import (
	"sync"

	"github.com/sentinel/sentinel/runtime/slot"
)

// tickets lists what a call holds. The first few stand in the call itself.
type tickets struct {
	len   int
	first [4]ticket
	spill *spill
}

// A spill takes what does not fit in a call. Spills are pooled, so that a call
// under many rules allocates no more than one under few.
type spill struct {
	tickets []ticket
	holds   []slot.Hold
}

var spills = sync.Pool{New: func() any { return new(spill) }}

func (ts *tickets) at(i int) *ticket {
	if i < len(ts.first) {
		return &ts.first[i]
	}
	return &ts.spill.tickets[i-len(ts.first)]
}

func (ts *tickets) add(t ticket) {
	if ts.len >= len(ts.first) {
		ts.addSpilled(t)
		return
	}
	ts.first[ts.len] = t
	ts.len++
}

func (ts *tickets) addSpilled(t ticket) {
	s := ts.spilled()
	s.tickets = append(s.tickets[:ts.len-len(ts.first)], t)
	ts.len++
}

func (ts *tickets) hasStep(step int) bool {
	for i := range ts.len {
		if int(ts.at(i).step) == step {
			return true
		}
	}
	return false
}

func (ts *tickets) remove(i int) {
	for ts.len--; i < ts.len; i++ {
		*ts.at(i) = *ts.at(i + 1)
	}
}

func (ts *tickets) spilled() *spill {
	if ts.spill == nil {
		ts.spill = spills.Get().(*spill)
	}
	return ts.spill
}

// release hands the spill over to whoever ends its holds and frees it.
func (ts *tickets) release() *spill {
	s := ts.spill
	ts.spill = nil
	return s
}

func (s *spill) free() {
	clear(s.tickets[:cap(s.tickets)])
	clear(s.holds)
	s.tickets, s.holds = s.tickets[:0], s.holds[:0]
	spills.Put(s)
}
