// Package sentinelgin guards the routes of a Gin engine. It counts and refuses
// requests exactly as package sentinelhttp does.
//
// Pass c.Request.Context() to guarded functions. A *gin.Context carries the
// engine, entrance and origin only if the router has ContextWithFallback set.
package sentinelgin

import (
	"context"
	"net/http"

	"github.com/gin-gonic/gin"

	"github.com/sentinel/sentinel/runtime/sentinelhttp"
)

// Middleware guards each route as a resource named by its method and template,
// such as "GET /users/:id". Requests with no route share the resource
// [sentinelhttp.Unmatched].
//
// Each request is inbound traffic and starts an entrance of its resource's
// name. A 5xx or a panic is a failure, unless the client left first.
func Middleware(options ...Option) gin.HandlerFunc {
	httpOptions := make([]sentinelhttp.Option, len(options))
	for i, option := range options {
		httpOptions[i] = sentinelhttp.Option(option)
	}
	guarded := sentinelhttp.Middleware(onContext(route), httpOptions...)(http.HandlerFunc(next))
	return func(c *gin.Context) {
		p := &passage{c: c}
		before := c.Request
		// The server looks there for the temporary files that it must delete.
		defer func() { before.MultipartForm = c.Request.MultipartForm }()
		guarded.ServeHTTP(c.Writer, p.request())
		if !p.admitted {
			c.Abort()
		}
	}
}

// Refuse answers and aborts the request if err is or wraps a refusal, and
// reports whether it did. See [sentinelhttp.Refuse].
func Refuse(c *gin.Context, err error) bool {
	if !sentinelhttp.Refuse(c.Writer, (&passage{c: c}).request(), err) {
		return false
	}
	c.Abort()
	return true
}

func route(c *gin.Context) string {
	if c.FullPath() == "" {
		return "" // the method, too, may be anything that the client made up
	}
	return c.Request.Method + " " + c.FullPath()
}

func next(_ http.ResponseWriter, r *http.Request) {
	p := passageOf(r)
	p.admitted, p.c.Request = true, r
	p.c.Next()
}

// A passage carries Gin's context through sentinelhttp.
type passage struct {
	c        *gin.Context
	admitted bool
}

type passageKey struct{}

func (p *passage) request() *http.Request {
	return p.c.Request.WithContext(context.WithValue(p.c.Request.Context(), passageKey{}, p))
}

func passageOf(r *http.Request) *passage { return r.Context().Value(passageKey{}).(*passage) }
