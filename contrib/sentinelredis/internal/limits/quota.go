package limits

import (
	"sync"
	"sync/atomic"
	"time"

	sentinel "github.com/sentinel/sentinel/runtime"
)

// A quota is this instance's view of one ledger. Most calls are answered by its
// lease or its refusal, with no lock. The others wait for a request (exchange.go).
type quota struct {
	store *Store
	key   string

	lease   atomic.Pointer[lease]   // written under mu
	refusal atomic.Pointer[refusal] // written under mu
	refused atomic.Int64            // weight refused since demand was last measured

	mu       sync.Mutex
	terms    terms // of the latest call that had to ask
	forecast forecast
	waiters  []waiter
	refunds  []charge
	queued   bool    // the store will call depart
	flight   *flight // the request under way
	timer    *time.Timer
	alarm    time.Duration // what timer is set for
	tracked  bool          // in Store.unsettled
}

// A waiter is a call that waits for Redis. Whoever takes it off the list answers it.
type waiter struct {
	weight int64
	answer chan<- answer
}

type answer struct {
	grant sentinel.Grant
	err   error
}

// Take implements [sentinel.Quota].
func (q *quota) Take(limit int64, per time.Duration, weight int64) (sentinel.Grant, error) {
	t := terms{limit, per}
	l := q.lease.Load()
	now := q.store.now()
	if l != nil && l.terms == t && now < l.ends {
		if left, ok := l.take(weight); ok {
			if left <= l.low && left+weight > l.low {
				q.topUp(l, now)
			}
			return sentinel.Grant{OK: true, Ticket: l.ticket}, nil
		}
	}
	if err := q.store.Err(); err != nil {
		return sentinel.Grant{}, err
	}
	if weight > min(limit, maxLimit) {
		return sentinel.Grant{}, nil
	}
	if r := q.refusal.Load(); r.covers(t, weight, now) && q.lease.Load() == l {
		q.refused.Add(weight)
		return r.grant(weight, now), nil
	}

	answered := make(chan answer, 1)
	if !q.join(l, t, waiter{weight, answered}) {
		return q.Take(limit, per, weight)
	}
	a := q.await(answered)
	a.grant.Waited = true
	return a.grant, a.err
}

// join lists w for the next reply, unless one has come since the caller tried the lease l.
func (q *quota) join(l *lease, t terms, w waiter) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.lease.Load() != l {
		return false
	}
	now := q.store.now()
	if q.flight != nil && now-q.flight.sent > q.store.patience {
		q.flight = nil // its connection may be dead, and go-redis can take seconds to notice
	}
	q.terms, q.forecast.weight = t, w.weight
	q.waiters = append(q.waiters, w)
	q.proceed(now)
	return true
}

func (q *quota) await(answered <-chan answer) answer {
	began, slack := q.store.now(), q.store.patience/4
	if a, ok := receive(answered, q.store.patience); ok {
		return a
	}
	// A timer this late means that the process was stalled, as by a CPU quota, and not
	// Redis. The reply is likely in the socket, and an outage would loosen every limit.
	if q.store.now()-began > q.store.patience+slack {
		if a, ok := receive(answered, slack); ok {
			return a
		}
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(answered) == 0 {
		q.fail(noAnswer(q.store.patience))
	}
	return <-answered
}

func receive(answered <-chan answer, within time.Duration) (a answer, ok bool) {
	select {
	case a = <-answered:
		return a, true
	case <-time.After(within):
		return a, false
	}
}

// fail reports the store as away, and sends all who wait to their local limit.
func (q *quota) fail(cause error) {
	err := q.store.fail(q.key, cause)
	for _, w := range q.waiters {
		w.answer <- answer{err: err}
	}
	q.waiters = nil
}

// topUp renews l, which is running out, unless the ledger is known to have no more.
func (q *quota) topUp(l *lease, now time.Duration) {
	q.mu.Lock()
	defer q.mu.Unlock()
	spent := q.refusal.Load().covers(l.terms, q.forecast.weight, now)
	if q.lease.Load() == l && !spent && !q.busy() && q.store.Err() == nil {
		q.enqueue()
	}
}

// Undo implements [sentinel.Quota].
func (q *quota) Undo(ticket, weight int64) {
	q.mu.Lock()
	defer q.mu.Unlock()
	now := q.store.now()
	// A lease must not grow while a request carries a count of it.
	if l := q.lease.Load(); l != nil && l.ticket == ticket && now < l.ends && q.flight == nil {
		l.left.Add(weight)
	} else {
		q.refund(charge{ticket, weight})
	}
	q.proceed(now)
}
