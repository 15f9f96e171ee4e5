// Package rule holds Sentinel's rules as plain structs, and reads, checks and
// writes them as sentinel.yaml.
//
// A field bears the name of its key in the file, and a zero field means that
// key's default. Every kind of rule has these fields:
//
//   - ID, which is optional, names the rule in errors and across edits.
//   - Resource names what the rule guards. Pattern may stand in its place: an
//     RE2 expression for the whole name, each match having its own counters.
//   - Shadow counts and logs what the rule would refuse, and refuses nothing.
package rule

import "time"

// Kind tells what a rule does. It is the rule's top-level key in sentinel.yaml.
type Kind string

// The kinds of rule.
const (
	KindFlow      Kind = "flow"
	KindBreaker   Kind = "breaker"
	KindHotParam  Kind = "hotParam"
	KindAuthority Kind = "authority"
	KindSystem    Kind = "system"
)

// A Rule is a [Flow], [Breaker], [HotParam], [Authority] or [System].
type Rule interface {
	Kind() Kind
	// String gives the rule as one line of YAML, such as
	// {resource: user.get, limit: 100}.
	String() string
}

// Flow limits the rate of calls to a resource or, if Concurrency is set, how
// many run at once. With neither Limit nor Concurrency, it refuses every call.
type Flow struct {
	ID, Resource, Pattern string
	Shadow                bool

	Limit       float64       // weight admitted in any span of length Per
	Per         time.Duration // default 1s
	Concurrency int           // calls in flight

	Origin    string // count only calls from this origin
	PerOrigin bool   // give each origin that no rule names its own limit
	Entrance  string // count only calls under this entrance
	RelatedTo string // refuse while this other resource is at the limit

	WarmUp     time.Duration // time taken to climb from Limit/ColdFactor to Limit
	ColdFactor float64       // default 3
	MaxWait    time.Duration // space calls evenly, and refuse those that would wait longer

	Cluster    bool     // share Limit among all instances
	LocalLimit *float64 // in force while the shared store is away; default Limit
}

// Breaker refuses calls to a resource for a while after too many failed or
// were slow. It has one threshold: ErrorRatio, ErrorCount, or SlowRatio with
// SlowerThan. A forced breaker needs none.
type Breaker struct {
	ID, Resource, Pattern string
	Shadow                bool

	ErrorRatio float64       // open when this share of calls fails, up to 1
	ErrorCount int           // open when this many calls fail
	SlowRatio  float64       // open when this share of calls is slow, up to 1
	SlowerThan time.Duration // what counts as slow

	MinCalls int           // calls in Window below which it stays closed; default 5
	Window   time.Duration // how far back calls count; default 10s
	OpenFor  time.Duration // time from opening to probing; default 5s
	Probes   int           // good trial calls that close it; default 1
	Force    Force
}

// Force holds a breaker in one state. The zero value leaves it free.
type Force string

// The states a breaker can be held in.
const (
	ForceOpen   Force = "open"   // refuse every call
	ForceClosed Force = "closed" // refuse none
)

// HotParam limits calls to a resource for each value of a parameter, by rate
// or, if Concurrency is set, by how many run at once.
type HotParam struct {
	ID, Resource, Pattern string
	Shadow                bool

	Param       string        // as written in the directive's params=
	Limit       float64       // weight admitted per value in any span of length Per
	Per         time.Duration // default 1s
	Concurrency int           // calls in flight per value
	Burst       int           // weight allowed beyond Limit
	MaxWait     time.Duration // space calls evenly, and refuse those that would wait longer

	// Except gives some values their own limit or concurrency. A key is the
	// value's text: decimal for an integer, true or false for a bool.
	Except  map[string]float64
	MaxKeys int // values remembered; default 100000

	Cluster    bool     // share Limit among all instances
	LocalLimit *float64 // in force while the shared store is away; default Limit
}

// Authority admits calls to a resource by their origin. It has one of the two
// lists. A non-nil Allow is an allow list even when it is empty.
type Authority struct {
	ID, Resource, Pattern string
	Shadow                bool

	Allow, Deny []string
}

// System sheds inbound calls when the process as a whole is overloaded. A
// threshold that is zero or nil is off.
type System struct {
	ID      string
	Pattern string // optional: only the inbound resources that match
	Shadow  bool

	Limit       *float64      // weight admitted in any span of length Per
	Per         time.Duration // default 1s
	Concurrency int           // calls in flight
	AvgRT       time.Duration // mean response time
	Load        float64       // one-minute load average
	CPU         float64       // share of the CPU that the process may use, up to 1
}

// Kind returns [KindFlow].
func (Flow) Kind() Kind { return KindFlow }

// Kind returns [KindBreaker].
func (Breaker) Kind() Kind { return KindBreaker }

// Kind returns [KindHotParam].
func (HotParam) Kind() Kind { return KindHotParam }

// Kind returns [KindAuthority].
func (Authority) Kind() Kind { return KindAuthority }

// Kind returns [KindSystem].
func (System) Kind() Kind { return KindSystem }
