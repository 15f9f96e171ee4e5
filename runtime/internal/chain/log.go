package chain

import (
	"context"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sentinel/sentinel/runtime/internal/lane"
)

// A logTally sums what the log slot has yet to say of a resource.
type logTally struct {
	refused, failed, shadowed lane.Cells
	by                        atomic.Pointer[clause] // of the first refusal
	listed                    atomic.Bool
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

func (ch *Chain) logFailure(id lane.ID) {
	if ch.table.logs {
		ch.note(&ch.books.log.failed, id)
	}
}

func (ch *Chain) note(count *lane.Cells, id lane.ID) {
	count.At(id).Add(1)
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
	by := b.log.by.Swap(nil)
	attrs := []slog.Attr{slog.String("resource", b.name)}
	add := func(key string, count *lane.Cells) {
		if n := count.Drain(); n > 0 {
			attrs = append(attrs, slog.Int64(key, n))
		}
	}
	add("refused", &b.log.refused)
	add("shadowed", &b.log.shadowed)
	add("failed", &b.log.failed)
	if len(attrs) == 1 {
		return
	}
	if by != nil {
		attrs = append(attrs, slog.String("kind", string(by.kind)))
		if by.rule != nil {
			attrs = append(attrs, slog.String("rule", by.rule.String()))
		}
	}
	logger.LogAttrs(context.Background(), slog.LevelWarn, "sentinel: calls refused or failed", attrs...)
}
