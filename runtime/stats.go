package sentinel

import (
	"time"

	"github.com/sentinel/sentinel/runtime/internal/chain"
	"github.com/sentinel/sentinel/runtime/node"
	"github.com/sentinel/sentinel/runtime/rule"
	"github.com/sentinel/sentinel/runtime/stat"
)

const hotValuesShown = 10

// ResourceStats is a snapshot of one resource.
type ResourceStats struct {
	node.Node                     // its cluster node
	BlockedBy map[rule.Kind]int64 // since the engine started
	Histogram stat.Histogram      // likewise
	Rules     []RuleState         // those that name or match it, but for the system rule
}

// RuleState tells how a rule stands on one resource.
type RuleState struct {
	Rule     rule.Rule    // with its defaults filled in; it must not be modified
	Index    int          // in the list of its kind
	Breaker  BreakerState // empty for other kinds
	Shadowed int64        // calls that a shadow rule would have refused
}

// ResourceDetail adds to [ResourceStats] what costs more to gather.
type ResourceDetail struct {
	ResourceStats
	Seconds   []stat.Bucket // the last 60, oldest first; Start counts from the Unix epoch
	Origins   []node.Node
	HotValues []HotValue // the ten most called of each hot-parameter rule
}

// A HotValue counts the calls with one value of a parameter, since the rule began
// to remember it.
type HotValue struct {
	Param, Value    string
	Passed, Blocked int64
}

// SystemStats is what the system rule sees.
type SystemStats struct {
	Inbound node.Node
	// CPU is the share, 0 to 1, of what the process may use. It and Load are
	// read only while a rule needs them.
	CPU, Load       float64
	HasCPU, HasLoad bool
	// Admitted is the share of inbound calls, 0 to 1, that avgRT, load and cpu let in.
	Admitted float64
}

// Tree returns the call tree: the root, its entrances, and the resources that
// were called under each.
func (e *Engine) Tree() node.Node { return e.table.Tree().Root(e.clock.Exact()) }

// Resources returns every resource that has been called, sorted by name.
func (e *Engine) Resources() []ResourceStats {
	chains, now := e.table.Chains(), e.clock.Exact()
	all := make([]ResourceStats, len(chains))
	for i, ch := range chains {
		all[i] = statsOf(ch, now)
	}
	return all
}

// Resource returns one resource in detail, or false if it has not been called.
func (e *Engine) Resource(name string) (ResourceDetail, bool) {
	ch, now := e.table.Find(name), e.clock.Exact()
	if ch == nil {
		return ResourceDetail{}, false
	}
	d := ResourceDetail{ResourceStats: statsOf(ch, now), Seconds: ch.Nodes().Seconds(now), Origins: ch.Nodes().Origins(now)}
	for _, v := range ch.HotValues(hotValuesShown) {
		d.HotValues = append(d.HotValues, HotValue(v))
	}
	return d, true
}

func statsOf(ch *chain.Chain, now time.Duration) ResourceStats {
	s := ResourceStats{Node: ch.Nodes().Cluster(now), BlockedBy: ch.BlockedBy(), Histogram: ch.Nodes().Histogram()}
	for _, r := range ch.Rules() {
		s.Rules = append(s.Rules, RuleState{r.Rule, r.Index, BreakerState(r.Breaker), r.Shadowed})
	}
	return s
}

// System returns the figures of all inbound calls, and of the machine.
func (e *Engine) System() SystemStats {
	now := e.clock.Exact()
	r, admitted := e.table.System(now)
	return SystemStats{e.table.Tree().Inbound(now), r.CPU, r.Load, r.HasCPU, r.HasLoad, admitted}
}
