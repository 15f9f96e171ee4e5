package chain

import (
	"time"

	"github.com/sentinel/sentinel/runtime/internal/limit"
)

// A Quota is a limit that a store shares among instances.
type Quota interface {
	Take(limit int64, per time.Duration, weight int64) (Grant, error)
	Undo(ticket, weight int64)
}

// A Grant is a store's answer.
type Grant struct {
	OK         bool
	Ticket     int64
	RetryAfter time.Duration
	Waited     bool
}

// takeShared is a gate's take, unless the store is away.
func takeShared(q Quota, fleet *limit.Spec, weight int64) (t ticket, wait time.Duration, answered bool) {
	if weight > fleet.Limit {
		return ticket{}, limit.Never, true
	}
	g, err := q.Take(fleet.Limit, fleet.Per, weight)
	switch {
	case err != nil:
		return ticket{}, 0, false
	case g.OK:
		return ticket{n: g.Ticket, stamp: stamp{shared: true, waited: g.Waited}}, 0, true
	case g.RetryAfter > 0:
		return ticket{}, g.RetryAfter, true
	}
	return ticket{}, limit.Never, true
}
