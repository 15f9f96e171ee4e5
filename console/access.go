package console

import (
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
)

var errEmptyToken = errors.New("the console is locked, because console.Token was given an empty secret")

// access decides who may read and who may edit.
type access struct {
	hasToken bool
	token    string
	editing  bool
}

func newAccess(options []Option) access {
	var a access
	for _, option := range options {
		option(&a)
	}
	return a
}

func (a access) locked() bool { return a.hasToken && a.token == "" }

func (a access) editable() bool { return a.hasToken || a.editing }

// checkPeer keeps a console without a token to this machine. The Host check
// stops a web page that points a name of its own at 127.0.0.1.
func (a access) checkPeer(r *http.Request) *failure {
	const remedy = "; give it a token with console.Token"
	switch {
	case a.hasToken:
		return nil
	case !isLoopback(r.RemoteAddr):
		return fail(http.StatusForbidden, "this console answers only its own machine"+remedy)
	case !isLoopback(r.Host):
		return fail(http.StatusForbidden, "this console answers only to localhost or a loopback address"+remedy)
	case proxied(r):
		return fail(http.StatusForbidden, "this console does not answer through a proxy, or over HTTP/1.0"+remedy)
	}
	return nil
}

// checkToken guards the API. The page itself holds no data, and must load to ask for the token.
func (a access) checkToken(r *http.Request) *failure {
	if !a.hasToken {
		return nil
	}
	if a.locked() {
		return fail(http.StatusUnauthorized, "%v", errEmptyToken)
	}
	scheme, given, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	// Hashes have one length, so the time taken does not tell the token's.
	got, want := sha256.Sum256([]byte(strings.TrimSpace(given))), sha256.Sum256([]byte(a.token))
	if subtle.ConstantTimeCompare(got[:], want[:]) != 1 || !strings.EqualFold(scheme, "Bearer") {
		return fail(http.StatusUnauthorized, "the token is missing or wrong")
	}
	return nil
}

// isLoopback takes a host, with or without a port.
func isLoopback(hostport string) bool {
	host := (&url.URL{Host: hostport}).Hostname()
	addr, err := netip.ParseAddr(host)
	return err == nil && addr.IsLoopback() || strings.EqualFold(host, "localhost")
}

// proxied reports signs of a reverse proxy, which makes the whole world look
// like a loopback peer. A bare nginx proxy_pass adds no header, but has long
// spoken HTTP/1.0, which browsers and curl do not.
func proxied(r *http.Request) bool {
	for name := range r.Header {
		switch name {
		case "Forwarded", "Via", "X-Real-Ip", "True-Client-Ip", "Cf-Connecting-Ip":
			return true
		}
		if strings.HasPrefix(name, "X-Forwarded-") || strings.HasPrefix(name, "X-Envoy-") {
			return true
		}
	}
	return !r.ProtoAtLeast(1, 1)
}
