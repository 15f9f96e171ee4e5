package chain

import (
	"bytes"
	"context"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sentinel/sentinel/runtime/internal/lane"
	"github.com/sentinel/sentinel/runtime/rule"
)

// A logTally sums what the log slot has yet to say of a resource.
type logTally struct {
	refused, failed, shadowed lane.Cells
	by                        atomic.Pointer[clause] // of the first refusal
	failure                   atomic.Pointer[failure]
	unfed                     atomic.Pointer[step] // a hotParam rule that a call gave no value
	listed                    atomic.Bool
}

// A failure is a sample of those in one line of the log.
type failure struct {
	text  string
	stack []byte // of a recovered panic
}

// sample takes the error's text at once, as the error is its caller's to change.
func sample(err error, stack []byte) *failure {
	return &failure{fmt.Sprintf("%.300v", err), stack}
}

// Brief is a rule's text without the origins and values that it lists. Those
// name other callers, and errors and logs travel.
func Brief(r rule.Rule) string {
	switch r := r.(type) {
	case rule.HotParam:
		r.Except = nil
		return r.String()
	case rule.Authority:
		r.Allow, r.Deny = nil, nil
		return r.String()
	}
	return r.String()
}

// A journal lists the resources with something to say. A timer writes their
// lines, so that no call waits for the log and nothing runs while all is well.
type journal struct {
	mu      sync.Mutex
	pending []*books
	closed  bool
}

func (c *Call) logRefusal(by *step) { c.logStep(by, &c.plan.chain.books.log.refused) }

func (c *Call) logShadowed(by *step) { c.logStep(by, &c.plan.chain.books.log.shadowed) }

func (c *Call) logStep(by *step, count *lane.Cells) {
	if by.traits&logged != 0 {
		ch := c.plan.chain
		if first := &ch.books.log.by; first.Load() == nil {
			first.Store(by.clause)
		}
		ch.note(count, c.lane)
	}
}

func (ch *Chain) logFailure(err error, id lane.ID) {
	if !ch.table.logs {
		return
	}
	if first := &ch.books.log.failure; err != nil && first.Load() == nil {
		first.CompareAndSwap(nil, sample(err, nil))
	}
	ch.note(&ch.books.log.failed, id)
}

// LogPanic makes a recovered panic the log's sample, since its stack would else
// be seen nowhere. The call must go on to Exit as a failure.
func (c *Call) LogPanic(err error, stack []byte) {
	if ch := c.plan.chain; ch.table.logs && stack != nil {
		if old := ch.books.log.failure.Load(); old == nil || old.stack == nil {
			ch.books.log.failure.Store(sample(err, bytes.Clone(stack)))
		}
	}
}

// logNoValue has the log look, once, whether any call gives a hotParam rule its value.
func (c *Call) logNoValue(s *step) {
	g, ok := s.gate.(*valuesGate)
	if ch := c.plan.chain; ok && ch.table.logs && s.pattern == nil && !g.doubted.Load() && ch.books.log.unfed.CompareAndSwap(nil, s) {
		g.doubted.Store(true)
		ch.list()
	}
}

func (ch *Chain) note(count *lane.Cells, id lane.ID) {
	count.At(id).Add(1)
	ch.list()
}

func (ch *Chain) list() {
	if listed := &ch.books.log.listed; listed.Load() || listed.Swap(true) {
		return
	}
	j := &ch.table.journal
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.closed {
		return
	}
	if j.pending = append(j.pending, ch.books); len(j.pending) == 1 {
		time.AfterFunc(time.Second, func() { ch.table.flushLog(false) })
	}
}

func (t *Table) flushLog(last bool) {
	j := &t.journal
	j.mu.Lock()
	pending := j.pending
	j.pending, j.closed = nil, j.closed || last
	j.mu.Unlock()
	for _, b := range pending {
		b.writeLog(t.config.Logger())
	}
}

func (b *books) writeLog(logger *slog.Logger) {
	b.log.listed.Store(false)
	if s := b.log.unfed.Swap(nil); s != nil && s.gate.(*valuesGate).count.Load() == 0 {
		logger.Warn("sentinel: no call has given this rule its param yet, so it limits nothing", "resource", b.name, "rule", Brief(s.rule))
	}
	by, failure := b.log.by.Swap(nil), b.log.failure.Swap(nil)
	attrs := []slog.Attr{slog.String("resource", b.name)}
	add := func(key string, count *lane.Cells) {
		if n := count.Drain(); n > 0 {
			attrs = append(attrs, slog.Int64(key, n))
		}
	}
	add("refused", &b.log.refused)
	add("shadowed", &b.log.shadowed)
	add("failed", &b.log.failed)
	if len(attrs) == 1 && failure == nil {
		return
	}
	if by != nil {
		attrs = append(attrs, slog.String("kind", string(by.kind)))
		if by.rule != nil {
			attrs = append(attrs, slog.String("rule", Brief(by.rule)))
		}
	}
	level := slog.LevelWarn
	if failure != nil {
		if attrs = append(attrs, slog.String("error", failure.text)); failure.stack != nil {
			attrs, level = append(attrs, slog.String("stack", string(failure.stack))), slog.LevelError
		}
	}
	logger.LogAttrs(context.Background(), level, "sentinel: calls refused or failed", attrs...)
}
