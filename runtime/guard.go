package sentinel

import (
	"context"
	"errors"
	"sync/atomic"

	"github.com/sentinel/sentinel/runtime/internal/chain"
	"github.com/sentinel/sentinel/runtime/slot"
)

// GeneratedV1 is named by generated code, which so stops compiling against a
// runtime too old for it.
const GeneratedV1 = true

// A Resource is generated code's handle on a resource. It remembers its chain,
// so a call looks up no name. It needs no set-up, and must not be copied or
// renamed after its first use.
type Resource struct {
	Name  string
	chain atomic.Pointer[chain.Chain]
}

// A Guard is one call, as generated code makes it. It lives on the stack and
// serves one goroutine, once. Code written by hand uses [Do] or [Enter].
type Guard struct {
	ctx      context.Context
	setting  *setting
	canceled bool
	call     chain.Call
}

// Enter admits the call and returns nil, or refuses it. An admitted call must
// end in Exit, ExitIf or Abort.
func (g *Guard) Enter(ctx context.Context, r *Resource, opts ...CallOption) *BlockError {
	// This is inlined, so an error that a handler does not keep stays on the stack.
	var blocked BlockError
	if g.enter(ctx, r, opts, &blocked) {
		return nil
	}
	return new(blocked)
}

func (g *Guard) enter(ctx context.Context, r *Resource, opts []CallOption, blocked *BlockError) (admitted bool) {
	s, table := g.begin(ctx)
	ch := r.chain.Load()
	if !table.Owns(ch) {
		var lasting bool
		if ch, lasting = table.Chain(r.Name); lasting {
			r.chain.Store(ch)
		}
	}
	if refusal := g.call.Enter(g.ctx, ch, &s.setting.route, s.caller, opts); refusal.Refused() {
		g.canceled = refusal.Canceled()
		blocked.describe(r.Name, refusal)
		return false
	}
	return true
}

// enterNamed is Enter without a handle.
func (g *Guard) enterNamed(ctx context.Context, name string, opts []CallOption) error {
	s, table := g.begin(ctx)
	ch, _ := table.Chain(name)
	switch refusal := g.call.Enter(g.ctx, ch, &s.setting.route, s.caller, opts); {
	case !refusal.Refused():
		return nil
	case refusal.Canceled():
		return refusal.Cause
	default:
		blocked := new(BlockError)
		blocked.describe(name, refusal)
		return blocked
	}
}

func (g *Guard) begin(ctx context.Context) (*scope, *chain.Table) {
	if ctx == nil { // a function that bore a nil context before it was marked still must
		ctx = context.Background()
	}
	s := scopeOf(ctx)
	g.ctx, g.setting = ctx, s.setting
	engine := s.setting.engine
	if engine == nil {
		engine = Default()
	}
	return s, engine.table
}

func (e *BlockError) describe(resource string, r chain.Refusal) {
	e.Kind, e.Rule = r.By()
	e.Resource, e.RetryAfter, e.Cause = resource, r.RetryAfter, r.Cause
}

// Canceled returns the context's error if that, and no rule, ended Enter: the
// call was waiting its turn.
func (g *Guard) Canceled() error {
	if g.canceled {
		return g.ctx.Err()
	}
	return nil
}

// Context returns the context for the body, which hangs the calls made with it
// under this one. It allocates only if the body lets the context escape.
func (g *Guard) Context() context.Context {
	return &scope{g.ctx, g.setting, g.call.AsCaller()}
}

// Exit ends the call with the body's error, and reports whether a fallback
// should answer in its place.
func (g *Guard) Exit(err error) (fallback bool) { return g.ExitIf(err, err != nil) }

// ExitIf is Exit for a caller that decides what a failure is. Its decision does
// not apply to a cancellation, a refusal further down or a [*PanicError].
func (g *Guard) ExitIf(err error, failed bool) (fallback bool) {
	if !g.call.InFlight() {
		return false
	}
	outcome := slot.Success
	if err != nil || failed {
		outcome, fallback = g.judge(err, failed)
	}
	g.call.Exit(outcome, err)
	return fallback
}

func (g *Guard) judge(err error, failed bool) (outcome slot.Outcome, fallback bool) {
	// The Unwrap of a nil *fs.PathError panics. Looking at an error must do no harm.
	defer func() {
		if recover() != nil {
			outcome, fallback = slot.Failure, true
		}
	}()
	if p, panicked := errors.AsType[*PanicError](err); panicked {
		g.call.LogPanic(err, p.Stack)
		return slot.Failure, true
	}
	if errors.Is(err, context.Canceled) || g.callerGaveUp() {
		return slot.Neither, false
	}
	if errors.Is(err, ErrBlocked) {
		return slot.Neither, true
	}
	if failed {
		return slot.Failure, true
	}
	return slot.Success, false
}

// callerGaveUp reports whether the caller cancelled, or left the call no time at all.
func (g *Guard) callerGaveUp() bool {
	if deadline, ok := g.ctx.Deadline(); ok && g.call.BeganAfter(deadline) {
		return true
	}
	return errors.Is(g.ctx.Err(), context.Canceled)
}

// Abort ends a call that has not exited, as a failure. Deferred, it covers a
// panic and runtime.Goexit, and leaves the panic's stack as it is.
func (g *Guard) Abort() {
	if g.call.InFlight() {
		g.call.Exit(slot.Failure, nil)
	}
}
