package sentinelhttp

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"sync/atomic"

	sentinel "github.com/sentinel/sentinel/runtime"
)

// Handler guards each route of mux as a resource named by its pattern, such as
// "GET /users/{id}". Requests that the mux answers itself, with a 404, a 405 or
// a redirect, share the resource [Unmatched]. The functions of options can use
// the request's Pattern and PathValue.
//
// Each request is inbound traffic and starts an entrance of its resource's
// name. It is in flight until its handler returns, even on a hijacked
// connection. A 5xx or a panic is a failure, unless the client left first.
func Handler(mux *http.ServeMux, options ...Option) http.Handler {
	c := configure(func(r *http.Request) string { return r.Pattern }, options)
	routes := &router{mux: mux}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		routes.match(r)
		c.serve(w, r, mux)
	})
}

// Middleware is [Handler] for any router. name gives the resource of a request,
// as for [Name]: the route's template, or "" if there is no route.
//
// Below another Handler or Middleware with the same engine, a request stays in
// its entrance and is not counted as inbound again. If both give it the same
// name, only the outer one guards it.
func Middleware(name func(*http.Request) string, options ...Option) func(http.Handler) http.Handler {
	c := configure(name, options)
	return func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { c.serve(w, r, next) })
	}
}

// A visit is a request's passage through one adapter.
type visit struct {
	config   *config
	outer    *visit
	engine   *sentinel.Engine // nil if no adapter so far has set one
	resource string           // "" if skipped
	// refusal is what Refuse answered. Below http.TimeoutHandler, that happens
	// on another goroutine.
	refusal atomic.Pointer[sentinel.BlockError]
}

type visitKey struct{}

func visitOf(r *http.Request) *visit {
	v, _ := r.Context().Value(visitKey{}).(*visit)
	return v
}

// above reports whether an outer adapter guards the request in the same
// engine, and whether one does so under the same name.
func (v *visit) above() (nested, repeated bool) {
	for outer := v.outer; outer != nil; outer = outer.outer {
		if outer.resource != "" && outer.engine == v.engine {
			nested, repeated = true, repeated || outer.resource == v.resource
		}
	}
	return nested, repeated
}

func (c *config) serve(w http.ResponseWriter, r *http.Request, next http.Handler) {
	v := &visit{config: c, outer: visitOf(r), engine: c.engine}
	if v.engine == nil && v.outer != nil {
		v.engine = v.outer.engine
	}
	if !c.skips(r) {
		v.resource = c.resource(r)
	}
	ctx := context.WithValue(c.context(r), visitKey{}, v)
	nested, repeated := v.above()
	if v.resource == "" || repeated {
		forward(ctx, w, r, next)
		return
	}

	options := c.optionsFor(r)
	if !nested {
		ctx = sentinel.WithEntrance(ctx, v.resource)
		options = append(slices.Clip(options), sentinel.Inbound())
	}
	entry, err := sentinel.Enter(ctx, v.resource, options...)
	if err != nil {
		if !Refuse(w, r.WithContext(ctx), err) { // the context ended while it waited its turn
			http.Error(w, http.StatusText(http.StatusServiceUnavailable), http.StatusServiceUnavailable)
		}
		return
	}

	var outcome error = errPanicked
	defer func() {
		// Raised again from here, a panic still has its first stack.
		value := recover()
		if value == http.ErrAbortHandler { //nolint:errorlint // net/http compares it so too
			// A proxy aborts when either side breaks off. As a plain error,
			// that is a failure only if the client is still there.
			outcome = http.ErrAbortHandler
		}
		entry.Exit(outcome)
		if value != nil {
			panic(value)
		}
	}()
	response := &recorder{ResponseWriter: w}
	forward(entry.Context(), response.writer(), r, next)
	outcome = v.outcome(ctx, response.finalStatus())
}

var (
	errServerError = errors.New("the response has a 5xx status")
	errPanicked    = &sentinel.PanicError{Value: "the call did not return"}
)

// outcome returns the error that stands for a response. A status of 0 means
// that the handler wrote nothing.
func (v *visit) outcome(ctx context.Context, status int) error {
	if blocked := v.refusal.Load(); blocked != nil {
		return blocked
	}
	switch {
	case status >= http.StatusInternalServerError:
		return errServerError
	case status == 0: // giving up on a context that ended is no success
		return ctx.Err()
	default:
		return nil
	}
}

// forward serves a copy of r that has ctx.
func forward(ctx context.Context, w http.ResponseWriter, r *http.Request, next http.Handler) {
	inner := r.WithContext(ctx)
	// Outer middleware reads the pattern from r, and the server finds there
	// the form whose temporary files it must delete.
	defer func() { r.Pattern, r.MultipartForm = inner.Pattern, inner.MultipartForm }()
	next.ServeHTTP(w, inner)
}
