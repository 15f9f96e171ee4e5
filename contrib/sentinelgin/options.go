package sentinelgin

import (
	"net/http"

	"github.com/gin-gonic/gin"

	sentinel "github.com/sentinel/sentinel/runtime"
	"github.com/sentinel/sentinel/runtime/sentinelhttp"
)

// An Option configures [Middleware].
type Option sentinelhttp.Option

// Engine sets the engine. See [sentinelhttp.Engine].
func Engine(engine *sentinel.Engine) Option { return Option(sentinelhttp.Engine(engine)) }

// Name replaces the resource's name. See [sentinelhttp.Name].
func Name(name func(*gin.Context) string) Option { return Option(sentinelhttp.Name(onContext(name))) }

// Origin tells who is calling. See [sentinelhttp.Origin].
func Origin(origin func(*gin.Context) string) Option {
	return Option(sentinelhttp.Origin(onContext(origin)))
}

// CallOptions gives a request's weight and its values for hot-parameter rules.
func CallOptions(options func(*gin.Context) []sentinel.CallOption) Option {
	return Option(sentinelhttp.CallOptions(onContext(options)))
}

// Skip picks requests that are neither counted nor refused, such as health checks.
func Skip(skip func(*gin.Context) bool) Option { return Option(sentinelhttp.Skip(onContext(skip))) }

// OnRefusal replaces the response to a refusal, for [Refuse] too. The
// Retry-After header is set already, and respond need not abort. Called from
// respond, Refuse writes the standard response.
func OnRefusal(respond func(*gin.Context, *sentinel.BlockError)) Option {
	if respond == nil {
		return Option(sentinelhttp.OnRefusal(nil))
	}
	return Option(sentinelhttp.OnRefusal(func(_ http.ResponseWriter, r *http.Request, blocked *sentinel.BlockError) {
		c := passageOf(r).c
		before := c.Request
		defer func() { c.Request = before }()
		c.Request = r
		respond(c, blocked)
	}))
}

// onContext turns a function of Gin's context into one of the request.
func onContext[T any](f func(*gin.Context) T) func(*http.Request) T {
	if f == nil {
		return nil
	}
	return func(r *http.Request) T { return f(passageOf(r).c) }
}
