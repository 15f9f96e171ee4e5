package chain

import (
	"fmt"

	"github.com/sentinel/sentinel/runtime/internal/limit"
	"github.com/sentinel/sentinel/runtime/rule"
)

func hotParamClause(r rule.HotParam) *clause {
	q := quantity{
		spec:  limit.Spec{MaxWait: r.MaxWait, Burst: int64(r.Burst), Shadow: r.Shadow},
		limit: r.Limit, per: r.Per, concurrency: r.Concurrency,
		cluster: r.Cluster, localLimit: r.LocalLimit,
	}
	all := &allowances{usual: q.allowance(), except: map[string]*allowance{}, maxKeys: r.MaxKeys}
	for text, own := range r.Except {
		all.except[text] = q.exception(own)
	}
	return &clause{
		rule: r, id: r.ID, param: r.Param, per: r.Per,
		traits: shadowIf(r.Shadow) | q.traits(),
		family: fmt.Sprintf("hotParam %t %q", r.Concurrency > 0, r.Param),
		shape:  fmt.Sprintf("%q %t %v", r.Pattern, r.Shadow, r.Per),
		build:  valuesBuilder(all),
	}
}

// exception is the allowance of a value with its own limit. While the store is
// away, it shrinks in the same proportion as the rule's.
func (q quantity) exception(own float64) *allowance {
	if q.cluster {
		share := 1.0
		if q.limit > 0 {
			share = min(1, *q.localLimit/q.limit)
		}
		q.localLimit = new(own * share)
	}
	q.limit = own
	a := q.allowance()
	a.concurrency = int64(own)
	return a
}
