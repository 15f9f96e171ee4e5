package sentinel

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/sentinel/sentinel/runtime/internal/chain"
)

var errNoStore = errors.New("sentinel: the engine has no store, so cluster rules use localLimit")

// A Store shares limits among the instances of a service. See [SharedLimits].
type Store interface {
	// Run does the store's background work until ctx ends.
	Run(ctx context.Context, log *slog.Logger)
	// Quota returns a handle on one shared limit, with no I/O. The key is any
	// bytes; it is the same on every instance, and stays when only the limit is
	// edited. The engine keeps a handle for each rule and resource, or for each
	// value or origin, and drops it without notice.
	Quota(key string) Quota
	// Err is not nil while the store is away.
	Err() error
}

// A Quota is one shared limit. It must be safe for concurrent use.
type Quota interface {
	// Take asks for weight, such that over all instances no span of length per
	// holds more than limit. It runs on the call's way in, so it must be brief.
	// An error says that the store is away, and the rule's localLimit applies.
	Take(limit int64, per time.Duration, weight int64) (Grant, error)
	// Undo gives back the weight of a call that never started. It must not block.
	Undo(ticket, weight int64)
}

// A Grant is the answer to [Quota.Take].
type Grant struct {
	OK         bool
	Ticket     int64         // for Undo
	RetryAfter time.Duration // if not OK; zero if not known
	Waited     bool          // Take took time, so the engine must read its clock again
}

func quotasOf(store Store) func(key string) chain.Quota {
	if store == nil {
		return nil
	}
	return func(key string) chain.Quota { return chainQuota{store.Quota(key)} }
}

type chainQuota struct{ Quota }

func (q chainQuota) Take(limit int64, per time.Duration, weight int64) (chain.Grant, error) {
	g, err := q.Quota.Take(limit, per, weight)
	return chain.Grant(g), err
}
