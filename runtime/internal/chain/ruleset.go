package chain

import (
	"cmp"
	"regexp"
	"slices"
	"time"

	"github.com/sentinel/sentinel/runtime/rule"
)

// traits describe a step.
type traits uint8

const (
	shadow  traits = 1 << iota // it only counts what it would refuse
	paced                      // it may make a call wait
	remote                     // it may ask the store
	custom                     // it is a user's slot
	logged                     // the log slot comes before it
	counted                    // the statistic slot comes before it
)

func shadowIf(set bool) traits {
	if set {
		return shadow
	}
	return 0
}

// A builder makes a clause's gate for one resource, with the state of the old
// gate if there is one. The key names its quota in the store.
type builder func(ch *Chain, old gate, key string) gate

// A clause is a rule, made ready to be bound to resources. It never changes.
type clause struct {
	rule    rule.Rule // nil for a user's slot, and for the meter of a relatedTo rule
	kind    rule.Kind
	index   int // in the list of its kind
	id      string
	pattern *regexp.Regexp
	traits  traits

	// Which calls it covers.
	origin      string
	entrance    *string
	perOrigin   bool
	param       string
	inboundOnly bool

	// A clause has either a gate for all resources, or a builder.
	shared gate
	build  builder
	// State can pass between clauses of one family. Shape tells the members of a
	// family apart, and leaves out the numbers that get tuned.
	family, shape string
	per           time.Duration
}

// A ruleset finds the clauses of a resource.
type ruleset struct {
	exact map[string][]*clause
	// Patterns by their literal prefix, so that a name meets only a few of many.
	patterns      map[string][]*clause
	prefixLengths []int
	everywhere    []*clause

	system  systemGates
	watches map[watch]gate
}

// compile takes a checked set with its defaults filled in. State that is not
// bound to one resource passes on from the previous ruleset.
func compile(set rule.Set, previous *ruleset) *ruleset {
	rs := &ruleset{exact: make(map[string][]*clause, set.Len()), patterns: map[string][]*clause{}, watches: map[watch]gate{}}
	for i, r := range set.Authority {
		rs.add(authorityClause(r), i, r.Resource, r.Pattern)
	}
	if r := set.System; r != nil {
		for _, c := range rs.systemClauses(*r, previous.system) {
			rs.add(c, 0, "", r.Pattern)
		}
	}
	for i, r := range set.HotParam {
		rs.add(hotParamClause(r), i, r.Resource, r.Pattern)
	}
	for i, r := range set.Flow {
		rs.add(rs.flowClause(r, previous), i, r.Resource, r.Pattern)
	}
	for i, r := range set.Breaker {
		rs.add(breakerClause(r), i, r.Resource, r.Pattern)
	}
	slices.Sort(rs.prefixLengths)
	rs.prefixLengths = slices.Compact(rs.prefixLengths)
	return rs
}

func (rs *ruleset) add(c *clause, index int, resource, pattern string) {
	c.kind, c.index = c.rule.Kind(), index
	switch {
	case resource != "":
		rs.exact[resource] = append(rs.exact[resource], c)
	case pattern != "":
		c.pattern = regexp.MustCompile(pattern)
		c.pattern.Longest()
		prefix, _ := c.pattern.LiteralPrefix()
		rs.patterns[prefix] = append(rs.patterns[prefix], c)
		rs.prefixLengths = append(rs.prefixLengths, len(prefix))
	default:
		rs.everywhere = append(rs.everywhere, c)
	}
}

// matching returns the pattern clauses that match the whole name.
func (rs *ruleset) matching(name string) []*clause {
	var found []*clause
	for _, n := range rs.prefixLengths {
		if n > len(name) {
			break
		}
		for _, c := range rs.patterns[name[:n]] {
			if span := c.pattern.FindStringIndex(name); span != nil && span[0] == 0 && span[1] == len(name) {
				found = append(found, c)
			}
		}
	}
	return found
}

// clauses returns those of a resource, in the order in which a slot tries them.
func (rs *ruleset) clauses(name string) []*clause {
	all := slices.Concat(rs.exact[name], rs.matching(name), rs.everywhere)
	slices.SortStableFunc(all, func(a, b *clause) int {
		return cmp.Or(cmp.Compare(a.rank(), b.rank()), cmp.Compare(a.index, b.index))
	})
	return all
}

// rank puts narrow rules first, so that a flood from one origin never touches
// the limit that all share, and the store after them, as asking it costs most.
func (c *clause) rank() int {
	switch {
	case c.rule == nil:
		return 3
	case c.traits&remote != 0:
		return 2
	case c.narrow():
		return 0
	}
	return 1
}

func (c *clause) narrow() bool { return c.origin != "" || c.entrance != nil || c.perOrigin }
