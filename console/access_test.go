package console_test

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sentinel/sentinel/console"
)

var apiRoutes = [][2]string{
	{http.MethodGet, "/api/resources"},
	{http.MethodGet, "/api/rules"},
	{http.MethodPut, "/api/rules"},
	{http.MethodGet, "/api/rules/list"},
	{http.MethodPost, "/api/rules/check"},
	{http.MethodPost, "/api/rules/preview"},
	{http.MethodGet, "/api/none"},
}

func TestTokenGuardsEveryRoute(t *testing.T) {
	h := console.Handler(newEngine(t), console.Token("secret\n"))
	for _, route := range apiRoutes {
		for _, given := range []string{"", "Bearer", "Bearer secre", "Bearer secrets", "Basic secret", "secret"} {
			w := serve(h, request(route[0], route[1], "", "Authorization", given))
			assert.Equal(t, http.StatusUnauthorized, w.Code, "%v with %q", route, given)
			assert.Contains(t, w.Header().Get("WWW-Authenticate"), "Bearer")
		}
	}
	assert.Equal(t, http.StatusOK, get(h, "/").Code, "the page must load to ask for the token")

	r := put("{}", "*", "Authorization", "bearer secret", "X-Forwarded-For", "192.0.2.7")
	r.RemoteAddr, r.Host = "192.0.2.1:50000", "shop.example"
	assert.Equal(t, http.StatusOK, serve(h, r).Code)
}

func TestEmptyTokenLocks(t *testing.T) {
	for _, secret := range []string{"", " \n"} {
		h := console.Handler(newEngine(t), console.Token(secret), console.AllowEditing())
		for _, route := range apiRoutes {
			for _, given := range []string{"", "Bearer ", "Bearer " + secret} {
				w := serve(h, request(route[0], route[1], "", "Authorization", given))
				assert.Contains(t, decode[problem](t, w, http.StatusUnauthorized).Error, "empty secret")
			}
		}
	}
}

func TestNoTokenMeansThisMachineOnly(t *testing.T) {
	h := console.Handler(newEngine(t), console.AllowEditing())
	for _, tt := range []struct {
		peer, host string
		want       int
	}{
		{"127.0.0.1:1", "127.0.0.1:7070", http.StatusOK},
		{"[::1]:1", "[::1]:7070", http.StatusOK},
		{"[::ffff:127.0.0.1]:1", "LOCALHOST", http.StatusOK},
		{"192.0.2.1:1", "localhost", http.StatusForbidden},
		{"@", "localhost", http.StatusForbidden},
		{"127.0.0.1:1", "shop.example", http.StatusForbidden},
		{"127.0.0.1:1", "localhost.example:7070", http.StatusForbidden},
		{"127.0.0.1:1", "127.0.0.1.example", http.StatusForbidden},
		{"127.0.0.1:1", "0.0.0.0:7070", http.StatusForbidden},
		{"127.0.0.1:1", "", http.StatusForbidden},
	} {
		for _, target := range []string{"/", "/api/resources"} {
			r := request(http.MethodGet, target, "")
			r.RemoteAddr, r.Host = tt.peer, tt.host
			assert.Equal(t, tt.want, serve(h, r).Code, "%+v", tt)
		}
	}
}

func TestNoTokenRefusesAProxy(t *testing.T) {
	engine := newEngine(t)
	server, err := console.Listen("", engine)
	require.NoError(t, err)
	defer server.Close()
	target, err := url.Parse(server.URL())
	require.NoError(t, err)
	proxy := httptest.NewServer(httputil.NewSingleHostReverseProxy(target))
	defer proxy.Close()

	resp, err := http.Get(proxy.URL + "/api/resources")
	require.NoError(t, err)
	defer resp.Body.Close()
	assert.Equal(t, http.StatusForbidden, resp.StatusCode)

	h := console.Handler(engine)
	for _, name := range []string{"Forwarded", "Via", "X-Real-IP", "X-Forwarded-Proto"} {
		assert.Equal(t, http.StatusForbidden, get(h, "/api/rules", name, "x").Code, name)
	}
	old := request(http.MethodGet, "/api/rules", "")
	old.ProtoMinor = 0
	assert.Equal(t, http.StatusForbidden, serve(h, old).Code)
}

func TestWritesAreRefused(t *testing.T) {
	engine := newEngine(t)
	const doc = "flow: [{resource: a, limit: 1}]"
	assert.Contains(t, decode[problem](t, serve(console.Handler(engine), put(doc, "*")), http.StatusForbidden).Error, "read-only")

	h := console.Handler(engine, console.Token("secret"))
	for name, value := range map[string]string{"Sec-Fetch-Site": "same-site", "Origin": "http://localhost:8080"} {
		w := serve(h, put(doc, "*", "Authorization", "Bearer secret", name, value))
		assert.Contains(t, decode[problem](t, w, http.StatusForbidden).Error, "cross-origin")
	}
	assert.Zero(t, engine.Rules().Len())
}
