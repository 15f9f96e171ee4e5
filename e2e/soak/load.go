package main

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	sentinel "github.com/sentinel/sentinel/runtime"
)

const (
	mostPerSecond = 200
	mostInFlight  = 2
)

var errFlaky = errors.New("flaky")

// A load calls one resource, and keeps its own count of the calls that ran.
// Half of its calls have the origin and value "hot"; the others, ever new ones.
type load struct {
	name        string
	rate, gauge bool          // which limits to check
	hotOnly     bool          // they hold for each origin or value
	early       time.Duration // how long before a call its turn may lie

	ran, refused, inFlight atomic.Int64
	mu                     sync.Mutex
	admissions             []admission
}

var loads = []*load{
	{name: "rate", rate: true},
	{name: "gauge", gauge: true},
	{name: "paced", rate: true, early: 8 * time.Millisecond},
	{name: "warm", rate: true},
	{name: "origins", rate: true, hotOnly: true},
	{name: "values", rate: true, gauge: true, hotOnly: true},
	{name: "inbound", rate: true, gauge: true},
	{name: "related"}, {name: "many-"}, {name: "flaky"}, {name: "private"},
}

// An admission took place at some time between asking and starting.
type admission struct {
	asked, started time.Time
	weight         int
}

func (l *load) call(ctx context.Context) {
	resource, who, weight := l.name, "hot", 1+rand.IntN(10)/9
	if rand.IntN(2) == 0 {
		who = "o" + strconv.Itoa(rand.IntN(1000))
	}
	opts := []sentinel.CallOption{sentinel.Weight(weight), sentinel.StringParam("id", who)}
	switch l.name {
	case "inbound":
		opts = append(opts, sentinel.Inbound())
	case "many-":
		resource += strconv.Itoa(rand.IntN(1 << rand.IntN(24)))
	}
	ctx, cancel := context.WithCancel(sentinel.WithOrigin(ctx, who))
	defer cancel()
	if rand.IntN(10) == 0 {
		defer time.AfterFunc(rand.N(5*time.Millisecond), cancel).Stop()
	}
	defer func() {
		v := recover()
		expect(v == nil || v == "planned", "%s: panic: %v", l.name, v)
	}()
	asked := time.Now()
	err := sentinel.Do(ctx, resource, func(ctx context.Context) error {
		l.ran.Add(1)
		expect(l.name != "private" || who == "hot", "%s got into private", who)
		if !l.hotOnly || who == "hot" {
			defer l.inFlight.Add(-1)
			l.count(admission{asked.Add(-l.early), time.Now(), weight})
		}
		time.Sleep(rand.N(3 * time.Millisecond))
		switch rand.IntN(20) {
		case 0:
			panic("planned")
		case 1, 2:
			return errFlaky
		}
		return ctx.Err()
	}, opts...)
	if errors.Is(err, sentinel.ErrBlocked) {
		l.refused.Add(1)
	}
}

func (l *load) count(a admission) {
	n := l.inFlight.Add(1)
	expect(!l.gauge || n <= mostInFlight, "%s had %d calls in flight", l.name, n)
	if l.rate {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.admissions = append(l.admissions, a)
	}
}

// auditAll sums the weight that was certainly admitted within each second.
func auditAll() {
	for _, l := range loads {
		l.mu.Lock()
		recent := slices.Clone(l.admissions)
		l.admissions = slices.DeleteFunc(l.admissions, func(a admission) bool { return time.Since(a.asked) > 2*time.Second })
		l.mu.Unlock()
		slices.SortFunc(recent, func(a, b admission) int { return a.asked.Compare(b.asked) })
		for i, first := range recent {
			weight := 0
			for _, a := range recent[i:] {
				if a.started.Sub(first.asked) < time.Second {
					weight += a.weight
				}
			}
			expect(weight <= mostPerSecond, "%s admitted %d in one second", l.name, weight)
		}
	}
}
