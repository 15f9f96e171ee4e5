package sentinel

import (
	"context"

	"github.com/sentinel/sentinel/runtime/internal/chain"
	"github.com/sentinel/sentinel/runtime/node"
)

// A scope is the one context layer that holds all that a call inherits, so one
// look-up finds it.
type scope struct {
	context.Context
	setting *setting
	caller  chain.Caller
}

// A setting is the part of a scope that guarded calls hand on unchanged.
type setting struct {
	route  chain.Route
	engine *Engine // nil: the default
}

type scopeKey struct{}

var outermost = scope{setting: new(setting)}

func (s *scope) Value(key any) any {
	if key == (scopeKey{}) {
		return s
	}
	return s.Context.Value(key)
}

func scopeOf(ctx context.Context) *scope {
	if s, ok := ctx.Value(scopeKey{}).(*scope); ok {
		return s
	}
	return &outermost
}

func derive(ctx context.Context) *scope {
	outer := scopeOf(ctx)
	both := &struct {
		scope
		own setting
	}{scope{ctx, nil, outer.caller}, *outer.setting}
	both.setting = &both.own
	return &both.scope
}

// WithOrigin says who makes the calls under ctx, for authority rules, flow
// rules by origin, and statistics. An origin is only what a caller claims: this
// is not authentication.
func WithOrigin(ctx context.Context, origin string) context.Context {
	s := derive(ctx)
	s.setting.route.Origin = origin
	return s
}

// WithEntrance starts the call tree of the given name for the calls under ctx.
func WithEntrance(ctx context.Context, entrance string) context.Context {
	if entrance == node.DefaultEntrance {
		entrance = ""
	}
	s := derive(ctx)
	s.setting.route.Entrance, s.caller.Path = entrance, nil
	return s
}

// WithEngine makes the calls under ctx use the engine, or [Default] if it is nil.
func WithEngine(ctx context.Context, engine *Engine) context.Context {
	s := derive(ctx)
	if s.setting.engine != engine {
		s.setting.engine, s.caller = engine, chain.Caller{}
	}
	return s
}
