// Package sentinelprom exports an engine's figures to Prometheus.
//
// Labels hold resources, which the engine caps, and the names of rules and
// slots. Origins, entrances and hot values, which clients choose, never become
// labels.
package sentinelprom

import (
	"maps"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/prometheus/client_golang/prometheus"

	sentinel "github.com/sentinel/sentinel/runtime"
	"github.com/sentinel/sentinel/runtime/rule"
	"github.com/sentinel/sentinel/runtime/stat"
)

// NewCollector returns a collector of engine's figures, or if that is nil, of
// whichever engine is the default at each scrape. It reads them when scraped
// and adds no work to a call.
//
// To register several, tell them apart with [prometheus.WrapRegistererWith].
func NewCollector(engine *sentinel.Engine) prometheus.Collector { return collector{engine} }

type collector struct{ engine *sentinel.Engine }

func (collector) Describe(out chan<- *prometheus.Desc) {
	for _, m := range metrics {
		out <- m.desc
	}
}

func (c collector) Collect(out chan<- prometheus.Metric) {
	engine := c.engine
	if engine == nil {
		engine = sentinel.Default()
	}
	for _, resource := range mergeNamesakes(engine.Resources()) {
		collectResource(out, resource)
	}
	collectStatus(out, engine.Status())
	collectSystem(out, engine.System())
}

// mergeNamesakes sums neighbours of one name, as a repeated series fails the
// whole scrape. A resource can be given the overflow node's name.
func mergeNamesakes(sorted []sentinel.ResourceStats) []sentinel.ResourceStats {
	merged := sorted[:0]
	for _, r := range sorted {
		if len(merged) == 0 || merged[len(merged)-1].Name != r.Name {
			merged = append(merged, r)
			continue
		}
		into := &merged[len(merged)-1]
		into.Total, into.InFlight = into.Total.Plus(r.Total), into.InFlight+r.InFlight
		for i, n := range r.Histogram {
			into.Histogram[i] += n
		}
		byKind := map[rule.Kind]int64{}
		maps.Copy(byKind, into.BlockedBy)
		for kind, n := range r.BlockedBy {
			byKind[kind] += n
		}
		into.BlockedBy = byKind
	}
	return merged
}

func collectResource(out chan<- prometheus.Metric, r sentinel.ResourceStats) {
	name := label(r.Name)
	out <- passed.of(float64(r.Total.Passed), name)
	out <- failed.of(float64(r.Total.Failed), name)
	out <- shadowed.of(float64(r.Total.Shadowed), name)
	out <- inFlight.of(float64(r.InFlight), name)

	// A series that starts at zero shows its first refusals in rate().
	byKind := map[rule.Kind]int64{rule.KindFlow: 0, rule.KindBreaker: 0, rule.KindHotParam: 0, rule.KindAuthority: 0, rule.KindSystem: 0}
	maps.Copy(byKind, r.BlockedBy)
	for kind, n := range byKind {
		out <- refused.of(float64(n), name, label(string(kind)))
	}

	bounds := stat.Bounds()
	buckets := make(map[float64]uint64, len(bounds))
	var count uint64
	for i, n := range r.Histogram {
		if count += uint64(n); i < len(bounds) {
			buckets[bounds[i].Seconds()] = count
		}
	}
	out <- prometheus.MustNewConstHistogram(duration.desc, count, r.Total.RTSeconds, buckets, name)

	for _, state := range r.Rules {
		if breaker, ok := state.Rule.(rule.Breaker); ok {
			for _, s := range []sentinel.BreakerState{sentinel.BreakerClosed, sentinel.BreakerOpen, sentinel.BreakerHalfOpen} {
				out <- breakerState.of(oneIf(state.Breaker == s), name, strconv.Itoa(state.Index), label(breaker.ID), string(s))
			}
		}
	}
}

func collectStatus(out chan<- prometheus.Metric, s sentinel.Status) {
	out <- rules.of(float64(s.Rules))
	out <- loads.of(float64(s.Loads))
	out <- failedLoads.of(float64(s.FailedLoads))
	out <- lastLoadOK.of(oneIf(s.LastError == nil))
	if !s.LoadedAt.IsZero() {
		out <- loadedAt.of(float64(s.LoadedAt.UnixMilli()) / 1000)
	}
	out <- localLimits.of(oneIf(s.StoreError != nil))
	out <- overflowed.of(float64(s.Overflowed))
	out <- forgotten.of(float64(s.ForgottenValues))
	out <- missedEvents.of(float64(s.MissedEvents))
}

func collectSystem(out chan<- prometheus.Metric, s sentinel.SystemStats) {
	out <- admitted.of(s.Admitted)
	if s.HasCPU {
		out <- cpu.of(s.CPU)
	}
	if s.HasLoad {
		out <- load.of(s.Load)
	}
}

// label quotes text that is not UTF-8, which would fail the whole scrape. It
// also quotes text that looks quoted, so that no two texts share a label.
func label(text string) string {
	if utf8.ValidString(text) && !strings.HasPrefix(text, `"`) {
		return text
	}
	return strconv.Quote(text)
}

func oneIf(yes bool) float64 {
	if yes {
		return 1
	}
	return 0
}
