package convert

import (
	"math"
	"time"

	"github.com/sentinel/sentinel/runtime/rule"
)

// Java's grade and Go's strategy.
const (
	bySlowRatio = iota
	byErrorRatio
	byErrorCount
)

func javaDegrade(r *record) rule.Rule {
	b := rule.Breaker{ID: r.id()}
	b.Resource, b.Pattern = r.target()
	if b.Resource == "*" {
		r.note("a default rule for * becomes a pattern, which also covers the resources that have a breaker of their own")
		b.Resource, b.Pattern = "", ".*"
	}
	count := r.threshold()
	switch r.code("grade", bySlowRatio, byErrorCount) {
	case bySlowRatio:
		ratio := r.amount("slowRatioThreshold", 1)
		if r.slow(&b, ratio, math.Round(count)); 0 < ratio && ratio < 1 {
			r.note("opens when the share of slow calls reaches %v (>=); Sentinel opened only above it (>)", ratio)
		}
	case byErrorRatio:
		if r.errorRatio(&b, count); count == 1 {
			r.note("opens when every call fails (>=); in Sentinel a ratio of 1 could never be exceeded (>), so it never opened")
		} else if count > 0 {
			r.note("opens when the share of failures reaches %v (>=); Sentinel opened only above it (>)", count)
		}
	case byErrorCount:
		b.ErrorCount = whole(count + 1)
		r.note("errorCount is %d, as it opens on reaching that (>=) where Sentinel opened above %v (>)", b.ErrorCount, count)
	}
	b.MinCalls = whole(r.positive("minRequestAmount", 5))
	b.Window = duration(r.positive("statIntervalMs", 1000), time.Millisecond)
	b.OpenFor = duration(r.positive("timeWindow", 0), time.Second)
	r.ignore("slowRatioThreshold")
	r.ignoredOrigin()
	r.noteOnce(slidingWindow)
	return b
}

const slidingWindow = "a breaker's window now slides, so calls on either side of the end of an interval count together"

func goBreaker(r *record) rule.Rule {
	b := rule.Breaker{ID: r.id()}
	b.Resource, b.Pattern = r.target()
	threshold := r.threshold()
	switch r.code("strategy", bySlowRatio, byErrorCount) {
	case bySlowRatio:
		r.slow(&b, threshold, r.amount("maxAllowedRtMs", 0))
	case byErrorRatio:
		r.errorRatio(&b, threshold)
	case byErrorCount:
		if b.ErrorCount = whole(threshold); b.ErrorCount == 0 {
			r.errorRatio(&b, 0)
		}
	}
	b.MinCalls = max(1, whole(r.amount("minRequestAmount", 0)))
	b.Window = duration(r.positive("statIntervalMs", 0), time.Millisecond)
	b.OpenFor = duration(r.positive("retryTimeoutMs", 0), time.Millisecond)
	if b.Probes = whole(r.amount("probeNum", 0)); b.Probes > 0 {
		r.note("while half-open, only the probes are admitted; with a probeNum, sentinel-golang admitted every call")
	}
	if r.amount("statSlidingWindowBucketCount", 1) <= 1 {
		r.noteOnce(slidingWindow)
	}
	r.ignore("maxAllowedRtMs")
	return b
}

func (r *record) errorRatio(b *rule.Breaker, ratio float64) {
	if b.ErrorRatio = ratio; ratio == 0 {
		r.note("a threshold of 0 becomes errorCount: 1, which opens on any failure")
		b.ErrorCount = 1
	}
}

func (r *record) slow(b *rule.Breaker, ratio, ms float64) {
	b.SlowRatio, b.SlowerThan = ratio, duration(ms, time.Millisecond)
	if ratio == 0 {
		r.note("a ratio of 0 becomes one in a million, which opens on any slow call")
		b.SlowRatio = 1e-6
	}
	if b.SlowerThan == 0 {
		r.note("a response time of 0 becomes 1ms, the least that Sentinel measured")
		b.SlowerThan = time.Millisecond
	}
}

// ignoredOrigin reads the limitApp of a kind of rule that makes no use of it.
func (r *record) ignoredOrigin() {
	if app := r.text("limitApp"); app != "" && app != "default" {
		r.note("limitApp %q is left out; Sentinel ignored it in this rule too", app)
	}
}
