package chain

import (
	"time"

	"github.com/sentinel/sentinel/runtime/internal/limit"
	"github.com/sentinel/sentinel/runtime/rule"
)

func authorityClause(r rule.Authority) *clause {
	g := &authorityGate{allow: r.Allow != nil, listed: map[string]bool{}}
	for _, origins := range [][]string{r.Allow, r.Deny} {
		for _, origin := range origins {
			g.listed[origin] = true
		}
	}
	return &clause{rule: r, id: r.ID, traits: shadowIf(r.Shadow), shared: g}
}

type authorityGate struct {
	inert
	allow  bool
	listed map[string]bool
}

func (g *authorityGate) take(r request, origin value) (ticket, time.Duration) {
	return ticket{}, g.wait(r, origin)
}

func (g *authorityGate) wait(_ request, origin value) time.Duration {
	if g.listed[origin.text] != g.allow {
		return limit.Never
	}
	return 0
}
