package chain

import (
	"time"

	"github.com/sentinel/sentinel/runtime/internal/heat"
	"github.com/sentinel/sentinel/runtime/internal/lane"
	"github.com/sentinel/sentinel/runtime/internal/limit"
	"github.com/sentinel/sentinel/runtime/slot"
)

// A gate enforces one rule on one resource. Its arguments are values, because a
// pointer that goes through an interface would move the call to the heap, and
// have at most four words each, so that they stay in registers. The value is the
// rule's parameter if it has one, else the call's origin.
type gate interface {
	// take admits a call, with a wait of zero, or says how long until the same
	// call would pass. That is limit.Never if it is not known.
	take(r request, v value) (t ticket, wait time.Duration)
	// wait is how long the gate is known to refuse the call. It takes nothing.
	wait(r request, v value) time.Duration
	// undo gives back a ticket whose call never started.
	undo(t ticket, weight int64)
	// exit ends a ticket whose call ran.
	exit(t ticket, e ending)
}

// A pacer is a gate that may admit a call for a later time, its ticket's n.
type pacer interface {
	// arrive is called after the wait, and reports whether the turn still stands.
	arrive(t ticket, v value, now, late time.Duration) bool
	// continues reports whether the gate has taken over the state of an old one.
	continues(old gate) bool
}

// A holder is a gate that knows whether calls are in flight through it.
type holder interface {
	busy() bool
}

type request struct {
	now      time.Duration
	deadline time.Duration // read for paced rules only
	weight   int64
	lane     lane.ID
}

// A ticket is what a gate needs to undo or end a call that it admitted.
type ticket struct {
	n    int64
	item *heat.Item[perValue]
	step int32
	stamp
}

// A stamp is a struct of its own so that a ticket has only four fields.
type stamp struct {
	shared   bool   // its weight came from the store
	waited   bool   // getting it may have taken time
	schedule uint16 // of a limit.Verdict
}

func (t ticket) verdict() limit.Verdict {
	return limit.Verdict{OK: true, Schedule: t.schedule, At: time.Duration(t.n)}
}

type ending struct {
	now, rt time.Duration
	outcome slot.Outcome
	lane    lane.ID
}

// inert supplies the methods that a gate has no use for.
type inert struct{}

func (inert) wait(request, value) time.Duration { return 0 }
func (inert) undo(ticket, int64)                {}
func (inert) exit(ticket, ending)               {}
