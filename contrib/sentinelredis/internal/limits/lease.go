package limits

import (
	"sync/atomic"
	"time"

	sentinel "github.com/sentinel/sentinel/runtime"
)

// A lease is weight that this instance may admit without asking. Instants are those of Store.now.
type lease struct {
	terms
	ticket int64
	renews time.Duration // when to renew it, or give back the rest
	ends   time.Duration
	low    int64 // taking it down to this renews it early; negative for never
	left   atomic.Int64

	seen int64 // left, when demand was last measured; guarded by quota.mu
}

// take spends weight if there is that much, and returns what is then left.
func (l *lease) take(weight int64) (left int64, ok bool) {
	for {
		left = l.left.Load()
		if left < weight {
			return left, false
		}
		if l.left.CompareAndSwap(left, left-weight) {
			return left - weight, true
		}
	}
}

// trim takes away, and returns, whatever is left beyond most.
func (l *lease) trim(most int64) int64 {
	for {
		left := l.left.Load()
		if left <= most {
			return 0
		}
		if l.left.CompareAndSwap(left, most) {
			l.seen -= left - most
			return left - most
		}
	}
}

// used returns the weight taken since the previous call.
func (l *lease) used() int64 {
	before := l.seen
	l.seen = l.left.Load()
	return before - l.seen
}

// A refusal remembers that the limit is spent, so that overload costs no round trip per call.
type refusal struct {
	terms
	room   int64         // calls no heavier than this may still ask
	until  time.Duration // when all may ask again
	weight int64
	opens  time.Duration // when there will be room for weight
}

func (r *refusal) covers(t terms, weight int64, now time.Duration) bool {
	return r != nil && r.terms == t && weight > r.room && now < r.until
}

func (r *refusal) grant(weight int64, now time.Duration) sentinel.Grant {
	if weight > r.weight {
		return sentinel.Grant{}
	}
	return sentinel.Grant{RetryAfter: max(r.opens, r.until) - now}
}
