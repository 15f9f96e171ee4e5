package circuit

import (
	"time"

	"github.com/sentinel/sentinel/runtime/internal/deque"
)

const tallyBuckets = 100

type bucket struct {
	start      time.Duration
	calls, bad int64
}

// A tally counts results over a sliding window. A bucket leaves with its first
// result, so nothing older than the window is ever held against a resource.
type tally struct {
	buckets    deque.Deque[bucket]
	calls, bad int64
}

// advance opens the bucket for now, and returns until when the tally holds still.
func (t *tally) advance(now, window time.Duration) time.Duration {
	for t.buckets.Len() > 0 && t.buckets.At(0).start+window <= now {
		old := t.buckets.PopFront()
		t.calls, t.bad = t.calls-old.calls, t.bad-old.bad
	}
	length := window / tallyBuckets
	if back := t.buckets.Back(); back == nil || now >= back.start+length {
		t.buckets.Push(bucket{start: now})
	}
	return min(t.buckets.Back().start+length, t.buckets.At(0).start+window)
}

// add counts results in the open bucket, if there is one.
func (t *tally) add(calls, bad int64) {
	if back := t.buckets.Back(); back != nil {
		back.calls, back.bad = back.calls+calls, back.bad+bad
		t.calls, t.bad = t.calls+calls, t.bad+bad
	}
}
