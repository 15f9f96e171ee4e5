// Package params has values for hot-parameter rules, and weights.
package params

import (
	"context"
	"time"
)

type (
	Region  string
	Account struct{ ID uint32 }
	Meta    struct{ Trial bool }
	Request struct {
		*Meta
		Region  Region
		Account *Account
		Limit   *int
		Rows    []string
	}
	tenantKey struct{}
)

var lookups int

func accountOf(req *Request) *Account {
	lookups++
	return req.Account
}

//sentinel:resource order.find params=id,req.Region,req.Account.ID,req.Trial,req.Limit
//sentinel:resource params=tenant:ctx.Value(tenantKey{}).(string),first:req.Rows[0]
//sentinel:resource weight=len(req.Rows)
func Find(ctx context.Context, id int64, req *Request) error { return nil }

//sentinel:resource "order export" params=account:accountOf(&req).ID weight="int(span / time.Hour) + 1"
func Export(ctx context.Context, req Request, span time.Duration) error { return nil }

type Shard struct{ name string }

//sentinel:resource shard.put params=shard:s.name weight=max(len(keys), 2)
func (s *Shard) Put(ctx context.Context, keys ...string) error { return nil }

func (tenantKey) from(ctx context.Context) *Account {
	account, _ := ctx.Value(tenantKey{}).(*Account)
	return account
}

//sentinel:resource route params=country:phone[:3],account:tenantKey{}.from(ctx).ID
func Route(ctx context.Context, phone string) error { return nil }
