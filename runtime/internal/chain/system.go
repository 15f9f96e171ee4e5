package chain

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sentinel/sentinel/runtime/internal/limit"
	"github.com/sentinel/sentinel/runtime/internal/machine"
	"github.com/sentinel/sentinel/runtime/internal/shed"
	"github.com/sentinel/sentinel/runtime/rule"
)

const sampleEvery = 250 * time.Millisecond

// systemGates are shared by all resources. Each is nil unless the rule sets it.
type systemGates struct {
	rule        rule.Rule
	rate, gauge gate
	shedder     *shed.Shedder
	samples     bool
}

func (rs *ruleset) systemClauses(r rule.System, old systemGates) []*clause {
	rs.system.rule = r
	var clauses []*clause
	add := func(g gate) gate {
		clauses = append(clauses, &clause{rule: r, id: r.ID, traits: shadowIf(r.Shadow), inboundOnly: true, shared: g})
		return g
	}
	if r.Limit != nil {
		rs.system.rate = add(newRateGate(old.rate, new(limit.Spec{}.With(*r.Limit, r.Per))))
	}
	if r.Concurrency > 0 {
		rs.system.gauge = add(newGaugeGate(old.gauge, int64(r.Concurrency)))
	}
	if thresholds := (shed.Thresholds{AvgRT: r.AvgRT, Load: r.Load, CPU: r.CPU}); thresholds != (shed.Thresholds{}) {
		s := old.shedder
		if s == nil {
			s = new(shed.Shedder)
		}
		s.Configure(thresholds)
		rs.system.shedder, rs.system.samples = s, r.Load > 0 || r.CPU > 0
		add(shedGate{shedder: s})
	}
	return clauses
}

type shedGate struct {
	inert
	shedder *shed.Shedder
}

func (g shedGate) take(r request, _ value) (ticket, time.Duration) {
	if g.shedder.Enter(r.now) {
		return ticket{}, 0
	}
	return ticket{}, limit.Never
}

func (g shedGate) undo(ticket, int64)      { g.shedder.Undo() }
func (g shedGate) exit(_ ticket, e ending) { g.shedder.Exit(e.now, e.rt) }

// A sampler reads the machine, while a rule needs it.
type sampler struct {
	reading atomic.Pointer[machine.Reading]
	cancel  context.CancelFunc
	done    sync.WaitGroup
}

// feed starts the sampler unless it runs, or stops it if to is nil. A shedder
// stays the same for as long as some rule needs samples.
func (s *sampler) feed(to *shed.Shedder) {
	switch {
	case to != nil && s.cancel == nil:
		ctx, cancel := context.WithCancel(context.Background())
		s.cancel = cancel
		s.done.Go(func() { s.run(ctx, to) })
	case to == nil && s.cancel != nil:
		s.cancel()
		s.done.Wait()
		s.cancel = nil
	}
}

func (s *sampler) run(ctx context.Context, to *shed.Shedder) {
	// A last reading must not go on shedding.
	defer to.Observe(machine.Reading{})
	defer s.reading.Store(nil)
	reader := machine.NewReader()
	for {
		reading := reader.Read(time.Now())
		s.reading.Store(&reading)
		to.Observe(reading)
		if sleep(ctx, sampleEvery) != nil {
			return
		}
	}
}
