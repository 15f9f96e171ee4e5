package sentinel

import (
	"fmt"
	"log/slog"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sentinel/sentinel/runtime/internal/circuit"
	"github.com/sentinel/sentinel/runtime/internal/deque"
	"github.com/sentinel/sentinel/runtime/node"
	"github.com/sentinel/sentinel/runtime/rule"
)

const (
	eventsKept    = 256
	listenerQueue = 1024
)

// A feed hands events to listeners. Publishing only queues, so it is safe under
// any of the engine's locks.
type feed struct {
	logger    func() *slog.Logger
	overflows atomic.Int64
	reached   sync.Map // the caps that have had their event
	missed    atomic.Int64

	mu        sync.Mutex
	recent    deque.Deque[Event]
	listeners []*listener
	log       listener
}

// A listener has a goroutine only while it has events to get.
type listener struct {
	hear  func(Event)
	queue deque.Deque[Event]
	idle  chan struct{} // closed when the goroutine ends; nil if none runs
}

func (f *feed) init(logger func() *slog.Logger, listeners []func(Event)) {
	f.logger = logger
	f.log.hear = func(e Event) { e.log(logger()) }
	for _, hear := range listeners {
		f.listeners = append(f.listeners, &listener{hear: hear})
	}
}

func (f *feed) breakerChanged(resource string, r rule.Rule, from, to circuit.State) {
	f.publish(Event{
		Kind: EventBreaker, Resource: resource, Rule: r,
		From: BreakerState(from.String()), To: BreakerState(to.String()),
		Message: fmt.Sprintf("breaker went from %v to %v", from, to),
	})
}

func (f *feed) reset(resource string, r rule.Rule) {
	f.publish(Event{Kind: EventReset, Resource: resource, Rule: r, Message: "an edit ended the rule, and dropped its state"})
}

func (f *feed) overflowed(what string) {
	f.overflows.Add(1)
	if _, told := f.reached.Load(what); told {
		return
	}
	if _, told := f.reached.LoadOrStore(what, true); !told {
		f.publish(Event{Kind: EventOverflow, Message: fmt.Sprintf("too many %s; further ones are counted as %s", what, node.Overflow)})
	}
}

// publish returns the event with its time. Loads log their own events, so that
// the line is out before a short program ends.
func (f *feed) publish(e Event) Event {
	f.mu.Lock()
	defer f.mu.Unlock()
	e.Time = time.Now()
	if f.recent.Len() == eventsKept {
		f.recent.PopFront()
	}
	f.recent.Push(e)
	for _, l := range f.listeners {
		f.enqueue(l, e)
	}
	if e.Kind != EventLoaded && e.Kind != EventLoadFailed {
		f.enqueue(&f.log, e)
	}
	return e
}

func (f *feed) enqueue(l *listener, e Event) {
	if l.queue.Len() == listenerQueue {
		f.missed.Add(1)
		return
	}
	l.queue.Push(e)
	if l.idle == nil {
		l.idle = make(chan struct{})
		go f.deliver(l)
	}
}

func (f *feed) deliver(l *listener) {
	drained := false
	defer func() {
		if drained {
			return
		}
		// A panic or runtime.Goexit costs the listener only the one event.
		if v := recover(); v != nil && l != &f.log {
			f.logger().Error("sentinel: a listener panicked", "panic", v, "stack", string(debug.Stack()))
		}
		go f.deliver(l)
	}()
	for e, ok := f.next(l); ok; e, ok = f.next(l) {
		l.hear(e)
	}
	drained = true
}

func (f *feed) next(l *listener) (Event, bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if l.queue.Len() == 0 {
		close(l.idle)
		l.idle = nil
		return Event{}, false
	}
	return l.queue.PopFront(), true
}

func (f *feed) flushLog() {
	f.mu.Lock()
	idle := f.log.idle
	f.mu.Unlock()
	if idle != nil {
		<-idle
	}
}

func (f *feed) latest() []Event {
	f.mu.Lock()
	defer f.mu.Unlock()
	events := make([]Event, f.recent.Len())
	for i := range events {
		events[i] = *f.recent.At(i)
	}
	return events
}
