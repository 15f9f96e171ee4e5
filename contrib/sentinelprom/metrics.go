package sentinelprom

import "github.com/prometheus/client_golang/prometheus"

const (
	counter   = prometheus.CounterValue
	gauge     = prometheus.GaugeValue
	histogram = prometheus.UntypedValue // made by MustNewConstHistogram, which takes no type
)

var (
	passed       = define(counter, "calls_passed_total", "Calls admitted.", "resource")
	refused      = define(counter, "calls_refused_total", "Calls refused, by the kind of rule.", "resource", "kind")
	failed       = define(counter, "calls_failed_total", "Admitted calls that failed.", "resource")
	shadowed     = define(counter, "calls_shadowed_total", "Admitted calls that a shadow rule would have refused.", "resource")
	inFlight     = define(gauge, "calls_in_flight", "Calls admitted and not yet ended.", "resource")
	duration     = define(histogram, "call_duration_seconds", "Response time of admitted calls.", "resource")
	breakerState = define(gauge, "breaker_state", "1 for the state that a breaker is in, 0 for the others.", "resource", "index", "id", "state")

	rules        = define(gauge, "rules", "Rules in force.")
	loads        = define(counter, "rule_loads_total", "Loads of rules that took effect.")
	failedLoads  = define(counter, "rule_load_failures_total", "Loads of rules that failed.")
	lastLoadOK   = define(gauge, "rule_last_load_successful", "0 if the latest load of rules failed, else 1.")
	loadedAt     = define(gauge, "rule_last_load_success_timestamp_seconds", "When the rules in force were loaded.")
	localLimits  = define(gauge, "cluster_fallback", "1 while cluster rules apply their localLimit, else 0.")
	overflowed   = define(counter, "calls_overflowed_total", "Calls whose resource, origin or entrance was past its cap.")
	forgotten    = define(counter, "values_forgotten_total", "Hot values, origins and resources whose state was dropped for lack of room.")
	missedEvents = define(counter, "events_missed_total", "Events that a slow listener or logger missed.")

	admitted = define(gauge, "system_admitted_ratio", "Share of inbound calls that shedding lets in.")
	cpu      = define(gauge, "system_cpu_ratio", "CPU use as a system rule sees it.")
	load     = define(gauge, "system_load", "Load average as a system rule sees it.")
)

// metrics lists all of the above.
var metrics []metric

type metric struct {
	desc *prometheus.Desc
	kind prometheus.ValueType
}

func define(kind prometheus.ValueType, name, help string, labels ...string) metric {
	m := metric{prometheus.NewDesc("sentinel_"+name, help, labels, nil), kind}
	metrics = append(metrics, m)
	return m
}

func (m metric) of(value float64, labels ...string) prometheus.Metric {
	return prometheus.MustNewConstMetric(m.desc, m.kind, value, labels...)
}
