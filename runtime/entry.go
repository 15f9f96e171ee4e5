package sentinel

import (
	"context"
	"sync/atomic"
)

// Do runs work as a call of the named resource, unless a rule refuses it. It
// returns work's error, a [*BlockError], or the context's error if that ends
// while the call waits its turn. A panic counts as a failure, and goes on.
func Do(ctx context.Context, resource string, work func(context.Context) error, opts ...CallOption) error {
	var g Guard
	if err := g.enterNamed(ctx, resource, opts); err != nil {
		return err
	}
	defer g.Abort()
	err := work(g.Context())
	g.Exit(err)
	return err
}

// An Entry is an admitted call that has yet to Exit.
type Entry struct {
	scope  scope
	guard  Guard
	exited atomic.Bool
}

// Enter starts a call of the named resource. The caller must see to it that the
// entry exits on every way out; [Do] does that by itself. The error is a
// [*BlockError], or the context's if that ends while the call waits its turn.
func Enter(ctx context.Context, resource string, opts ...CallOption) (*Entry, error) {
	var g Guard // on the stack until it is admitted
	if err := g.enterNamed(ctx, resource, opts); err != nil {
		return nil, err
	}
	return &Entry{scope: scope{g.ctx, g.setting, g.call.AsCaller()}, guard: g}, nil
}

// TryEnter is [Enter] for a caller that has no use for the reason.
func TryEnter(ctx context.Context, resource string, opts ...CallOption) (*Entry, bool) {
	entry, err := Enter(ctx, resource, opts...)
	return entry, err == nil
}

// Context returns the context for the work, which hangs the calls made with it
// under this one.
func (e *Entry) Context() context.Context { return &e.scope }

// Exit ends the call with the work's error. Nil is a success. A cancellation or
// a refusal further down counts as neither, and any other error as a failure.
// Any goroutine may call it, and only the first call counts.
func (e *Entry) Exit(err error) {
	if e != nil && !e.exited.Swap(true) {
		e.guard.Exit(err)
	}
}
