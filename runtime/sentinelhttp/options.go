// Package sentinelhttp guards net/http servers and clients.
//
// [Handler] makes each route of a ServeMux a resource, [Middleware] does so for
// other routers, and [Transport] makes each host that a client calls one.
// [Refuse] answers a refusal that a handler meets in a call of its own.
package sentinelhttp

import (
	"context"
	"net/http"

	sentinel "github.com/sentinel/sentinel/runtime"
)

// Unmatched is the resource of all requests that match no route.
const Unmatched = "(unmatched)"

// An Option configures [Handler], [Middleware] or [Transport]. The functions
// that options take are called for each request, from many goroutines.
type Option func(*config)

type config struct {
	engine      *sentinel.Engine
	name        func(*http.Request) string
	origin      func(*http.Request) string
	callOptions func(*http.Request) []sentinel.CallOption
	skip        func(*http.Request) bool
	onRefusal   func(http.ResponseWriter, *http.Request, *sentinel.BlockError)
}

// Engine sets the engine, for a server also that of the calls its handlers
// make. Without it, the engine is the context's or else the default one.
func Engine(engine *sentinel.Engine) Option {
	return func(c *config) { c.engine = engine }
}

// Name replaces the resource's name. Names must come from a small set that
// clients cannot add to, so never from the raw path. An empty name stands for
// [Unmatched].
func Name(name func(*http.Request) string) Option {
	return func(c *config) { c.name = name }
}

// Origin tells who is calling. An empty origin leaves the context's in force.
// A header is only what the client claims; it is not authentication.
func Origin(origin func(*http.Request) string) Option {
	return func(c *config) { c.origin = origin }
}

// CallOptions gives a request's weight and its values for hot-parameter rules.
func CallOptions(options func(*http.Request) []sentinel.CallOption) Option {
	return func(c *config) { c.callOptions = options }
}

// Skip picks requests that are neither counted nor refused, such as health checks.
func Skip(skip func(*http.Request) bool) Option {
	return func(c *config) { c.skip = skip }
}

// OnRefusal replaces a server's response to a refusal, for [Refuse] too. The
// Retry-After header is set already. Called from respond, Refuse writes the
// standard response.
//
// A [Transport] has no response to replace, and ignores this option.
func OnRefusal(respond func(http.ResponseWriter, *http.Request, *sentinel.BlockError)) Option {
	return func(c *config) { c.onRefusal = respond }
}

func configure(name func(*http.Request) string, options []Option) *config {
	c := &config{name: name}
	for _, option := range options {
		option(c)
	}
	return c
}

func (c *config) skips(r *http.Request) bool { return c.skip != nil && c.skip(r) }

func (c *config) resource(r *http.Request) string {
	if c.name != nil {
		if name := c.name(r); name != "" {
			return name
		}
	}
	return Unmatched
}

// context returns the request's context with the engine and the origin.
func (c *config) context(r *http.Request) context.Context {
	ctx := r.Context()
	if c.engine != nil {
		ctx = sentinel.WithEngine(ctx, c.engine)
	}
	if c.origin != nil {
		if origin := c.origin(r); origin != "" {
			ctx = sentinel.WithOrigin(ctx, origin)
		}
	}
	return ctx
}

func (c *config) optionsFor(r *http.Request) []sentinel.CallOption {
	if c.callOptions == nil {
		return nil
	}
	return c.callOptions(r)
}
