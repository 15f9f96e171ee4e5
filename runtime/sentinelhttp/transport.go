package sentinelhttp

import (
	"context"
	"io"
	"net/http"
	"strings"

	sentinel "github.com/sentinel/sentinel/runtime"
)

// Transport guards the requests that go through base, or through
// [http.DefaultTransport] if base is nil. Each host is a resource, in lower
// case and with its port unless that is the scheme's own: "api.example.com",
// "10.0.0.7:8080".
//
// A refused request is not sent, and its error is the [*sentinel.BlockError].
// An admitted one is in flight until its response's body is closed or used up,
// or its context ends. A 5xx is a failure, as is an error in sending the
// request or in reading the body.
func Transport(base http.RoundTripper, options ...Option) http.RoundTripper {
	if base == nil {
		base = http.DefaultTransport
	}
	return &transport{base: base, config: configure(host, options)}
}

type transport struct {
	base   http.RoundTripper
	config *config
}

func host(r *http.Request) string {
	name := strings.ToLower(r.URL.Host)
	if r.URL.Scheme == "https" {
		return strings.TrimSuffix(name, ":443")
	}
	return strings.TrimSuffix(name, ":80")
}

func (t *transport) RoundTrip(r *http.Request) (*http.Response, error) {
	if r.URL == nil || t.config.skips(r) {
		return t.base.RoundTrip(r)
	}
	entry, err := sentinel.Enter(t.config.context(r), t.config.resource(r), t.config.optionsFor(r)...)
	if err != nil {
		if r.Body != nil {
			r.Body.Close() // a RoundTripper must, on every path
		}
		return nil, err
	}
	returned := false
	defer func() {
		if !returned {
			entry.Exit(errPanicked)
		}
	}()
	response, err := t.base.RoundTrip(r)
	returned = true
	if err != nil || response == nil {
		entry.Exit(err)
	} else {
		exitWithBody(r.Context(), entry, response)
	}
	return response, err
}

// CloseIdleConnections serves [http.Client.CloseIdleConnections].
func (t *transport) CloseIdleConnections() {
	if base, ok := t.base.(interface{ CloseIdleConnections() }); ok {
		base.CloseIdleConnections()
	}
}

func exitWithBody(ctx context.Context, entry *sentinel.Entry, response *http.Response) {
	var outcome error
	if response.StatusCode >= http.StatusInternalServerError {
		outcome = errServerError
	}
	// After a 101 the body is the connection itself, which its new owner must
	// still be able to write to.
	if response.Body == nil || response.Body == http.NoBody || response.StatusCode == http.StatusSwitchingProtocols {
		entry.Exit(outcome)
		return
	}
	stop := context.AfterFunc(ctx, func() { entry.Exit(ctx.Err()) })
	response.Body = &body{ReadCloser: response.Body, entry: entry, outcome: outcome, stop: stop}
}

// A body ends its request's entry. It does so at the end of its data too:
// net/http forgives a body that is read whole and never closed, and a
// concurrency rule must not lose a place to it for good.
type body struct {
	io.ReadCloser
	entry   *sentinel.Entry
	outcome error // by the status alone
	stop    func() bool
}

func (b *body) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	if err == io.EOF {
		b.exit(b.outcome)
	} else if err != nil {
		b.exit(err)
	}
	return n, err
}

func (b *body) Close() error {
	b.exit(b.outcome) // first, or a Read that Close interrupts would count a failure
	return b.ReadCloser.Close()
}

func (b *body) exit(outcome error) {
	b.stop()
	b.entry.Exit(outcome)
}
