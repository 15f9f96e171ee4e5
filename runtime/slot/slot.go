// Package slot defines the chain that every call goes through, and lets a
// program add slots of its own.
//
// Each resource has its own chain, made from the engine's list of slots. A call
// enters them in order, and the first refusal ends it. Slots that had admitted
// it are then undone, last first, so a call whose body never starts uses up
// nothing. Otherwise they exit, last first, when the body ends.
package slot

import (
	"context"
	"time"
)

// A Slot is one step of the chain.
type Slot interface {
	// Name is the Kind of the slot's refusals. It is unique in a chain.
	Name() string
	// Bind returns the slot's check for a resource. If it returns nil, the slot
	// costs that resource nothing. It runs at the resource's first call; when
	// first calls race, it may run more than once, and one result is kept.
	Bind(resource string) Check
}

// A Check admits or refuses a call, and must be safe for concurrent use.
//
// To refuse, it returns an error, which becomes the Cause of the caller's
// BlockError. To admit, it returns a Hold, or nil if it has nothing to give
// back or to learn. If it panics, earlier slots are undone and the panic goes on.
type Check func(ctx context.Context, call Call) (Hold, error)

// A Hold is what a check took for one call. Exactly one of its methods is
// called, once.
type Hold interface {
	// Undo says that the body never started: a later slot refused the call, or
	// it was cancelled while it waited its turn.
	Undo()
	// Exit says that the body has ended.
	Exit(Result)
}

// Call describes a call that wants to enter.
type Call struct {
	Resource string
	Origin   string // empty if the context gives none
	Entrance string // empty if the context gives none
	Weight   int64  // at least 1
	Inbound  bool
	// Params holds the call's hot parameters by name, as text: integers in
	// decimal, bools as true or false.
	Params map[string]string
}

// Result describes how a body ended.
type Result struct {
	Outcome Outcome
	Err     error // nil after a panic that was not recovered
	RT      time.Duration
}

// Outcome is what a completed call counts as.
type Outcome uint8

// The outcomes.
const (
	Success Outcome = iota
	Failure
	Neither // cancelled, or refused further down: no news of the resource's health
)
