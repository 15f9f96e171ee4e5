// Package limits shares rate limits between processes through Redis.
//
// Each quota has a ledger in Redis, which one script reads and writes. The script
// grants leases: weight that an instance may admit for a short life, counted on
// its own monotonic clock from before it asked. The ledger charges a lease from
// the grant until `per` after that life ends, on the server's clock. So all that
// is admitted within any span of length `per` is in the ledger at the end of that
// span, and the ledger never grants beyond the limit. No two clocks are compared.
//
// Whatever goes wrong (a lost reply, a late one, a killed instance) leaves weight
// charged that was not used, and never the reverse.
package limits

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/sentinel/sentinel/contrib/sentinelredis/internal/script"
	sentinel "github.com/sentinel/sentinel/runtime"
)

// Patience is how long a call waits for Redis. It leaves 10 ms of the promised 50 to the scheduler.
const Patience = 40 * time.Millisecond

const (
	maxSenders = 4   // pipelines under way, and so goroutines that a hung Redis can hold
	maxBatch   = 128 // requests in a pipeline
	// sendTimeout ends dialling and waiting for a connection. Callers have left long before.
	sendTimeout = time.Second
)

// A Store is a [sentinel.Store] on Redis.
type Store struct {
	client   redis.UniversalClient
	prefix   string
	patience time.Duration
	start    time.Time

	outage    atomic.Pointer[outage] // nil while Redis answers
	failed    chan struct{}          // tells Run of a new outage
	answered  atomic.Int64           // the instant of the latest reply
	roundTrip atomic.Int64           // the longest of late
	probes    chan struct{}          // a token for each probe under way

	mu        sync.Mutex // taken after quota.mu
	queue     []*quota
	senders   int
	drained   chan struct{}       // if not nil, closed when the last sender leaves
	unsettled map[*quota]struct{} // those that may have weight to give back
	engines   int                 // calls of Run under way
}

// New returns a store whose keys start with prefix, and whose calls wait no longer than patience.
// It does no I/O.
func New(client redis.UniversalClient, prefix string, patience time.Duration) *Store {
	return &Store{
		client:    client,
		prefix:    prefix,
		patience:  patience,
		start:     time.Now(),
		failed:    make(chan struct{}, 1),
		probes:    make(chan struct{}, maxProbes),
		unsettled: map[*quota]struct{}{},
	}
}

// Quota implements [sentinel.Store].
func (s *Store) Quota(key string) sentinel.Quota {
	// Hashing bounds the key's length, and keeps callers' braces from choosing its Cluster slot.
	// The 1 is the ledger's format: another format must take another name.
	sum := sha256.Sum256([]byte(key))
	return &quota{store: s, key: s.prefix + "quota1:{" + hex.EncodeToString(sum[:16]) + "}"}
}

func (s *Store) now() time.Duration { return time.Since(s.start) }

// shortestLife is the least life at which a lease is still of use when it arrives.
func (s *Store) shortestLife() time.Duration {
	return min(max(2*time.Duration(s.roundTrip.Load()), time.Millisecond), s.patience)
}

// enqueue has q's request sent, with those of other quotas if the senders are busy.
func (s *Store) enqueue(q *quota) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.queue = append(s.queue, q)
	if s.senders < maxSenders {
		s.senders++
		go func() {
			for batch := s.nextBatch(); len(batch) > 0; batch = s.nextBatch() {
				s.send(batch)
			}
		}()
	}
}

// nextBatch takes quotas off the queue. With none there, it retires the calling sender.
func (s *Store) nextBatch() []*quota {
	s.mu.Lock()
	defer s.mu.Unlock()
	n := min(len(s.queue), maxBatch)
	batch := s.queue[:n]
	if s.queue = s.queue[n:]; len(s.queue) == 0 {
		s.queue = nil
	}
	if n == 0 {
		if s.senders--; s.senders == 0 && s.drained != nil {
			close(s.drained)
			s.drained = nil
		}
	}
	return batch
}

func (s *Store) send(batch []*quota) {
	flights := make([]*flight, len(batch))
	calls := make([]script.Call, len(batch))
	for i, q := range batch {
		flights[i] = q.depart()
		calls[i] = flights[i].call(q.key)
	}
	ctx, cancel := context.WithTimeout(context.Background(), max(sendTimeout, s.patience))
	defer cancel()
	outcomes := ledgerScript.Run(ctx, s.client, calls...)

	now := s.now()
	took := min(now-flights[0].sent, s.patience)
	s.roundTrip.Store(max(int64(took), s.roundTrip.Load()*3/4))
	for i, q := range batch {
		r, err := readReply(outcomes[i])
		if err == nil {
			s.answered.Store(int64(now))
		}
		q.arrive(flights[i], r, err)
	}
}

func (s *Store) track(q *quota, unsettled bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if unsettled {
		s.unsettled[q] = struct{}{}
	} else {
		delete(s.unsettled, q)
	}
}

// settle has the quotas send the refunds that are due.
func (s *Store) settle() {
	s.mu.Lock()
	quotas := slices.Collect(maps.Keys(s.unsettled))
	s.mu.Unlock()
	for _, q := range quotas {
		q.wake()
	}
}

// drain waits a short while for the requests under way.
func (s *Store) drain() {
	drained := make(chan struct{})
	s.mu.Lock()
	if s.senders == 0 {
		close(drained)
	} else {
		s.drained = drained
	}
	s.mu.Unlock()
	select {
	case <-drained:
	case <-time.After(5 * s.patience):
	}
}
