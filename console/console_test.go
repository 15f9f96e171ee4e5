package console_test

import (
	"encoding/json"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sentinel/sentinel/console"
	sentinel "github.com/sentinel/sentinel/runtime"
)

func newEngine(t testing.TB, options ...sentinel.Option) *sentinel.Engine {
	engine, err := sentinel.New(append([]sentinel.Option{sentinel.Logger(slog.New(slog.DiscardHandler))}, options...)...)
	require.NoError(t, err)
	t.Cleanup(engine.Close)
	return engine
}

// request makes one from this machine. Headers come as name, value.
func request(method, target, body string, headers ...string) *http.Request {
	r := httptest.NewRequest(method, target, strings.NewReader(body))
	r.RemoteAddr, r.Host = "127.0.0.1:50000", "localhost:7070"
	for i := 0; i < len(headers); i += 2 {
		r.Header.Set(headers[i], headers[i+1])
	}
	return r
}

func serve(h http.Handler, r *http.Request) *httptest.ResponseRecorder {
	w := httptest.NewRecorder()
	h.ServeHTTP(w, r)
	return w
}

func get(h http.Handler, target string, headers ...string) *httptest.ResponseRecorder {
	return serve(h, request(http.MethodGet, target, "", headers...))
}

func decode[T any](t testing.TB, w *httptest.ResponseRecorder, status int) T {
	t.Helper()
	require.Equal(t, status, w.Code, w.Body.String())
	require.Equal(t, "application/json", w.Header().Get("Content-Type"))
	var reply T
	require.NoError(t, json.Unmarshal(w.Body.Bytes(), &reply))
	return reply
}

func TestAnyPrefix(t *testing.T) {
	h := console.Handler(newEngine(t))
	script := regexp.MustCompile(`<script type="module" src="([^"]+)"`)
	for _, prefix := range []string{"", "/ops", "/api/v1/console", "/assets/a:b", "/api"} {
		for how, mounted := range map[string]http.Handler{
			"as it is":            h,
			"stripped":            http.StripPrefix(prefix, h),
			"stripped with slash": http.StripPrefix(prefix+"/", h),
		} {
			for _, slash := range []string{"/", ""} {
				if slash == "" && (prefix == "" || how == "stripped with slash") {
					continue // no such request reaches the handler
				}
				t.Run(prefix+slash+" "+how, func(t *testing.T) {
					page := get(mounted, prefix+slash, "Accept", "text/html")
					require.Equal(t, http.StatusOK, page.Code)
					src, err := (&url.URL{Path: prefix + slash}).Parse(script.FindStringSubmatch(page.Body.String())[1])
					require.NoError(t, err)
					assert.Equal(t, prefix+"/assets/main.js", src.Path)
					assert.Contains(t, get(mounted, src.Path).Header().Get("Content-Type"), "text/javascript")
					assert.Contains(t, decode[map[string]json.RawMessage](t, get(mounted, prefix+"/api/resources"), http.StatusOK), "resources")
				})
			}
		}
	}
}

func TestTheAddressStaysText(t *testing.T) {
	assert.NotContains(t, get(console.Handler(newEngine(t)), `/"><b>`).Body.String(), "<b>")
}

func TestWrongRoutes(t *testing.T) {
	h := console.Handler(newEngine(t))
	assert.Equal(t, http.StatusNotFound, get(h, "/api/rule").Code)
	assert.Equal(t, http.StatusNotFound, get(h, "/assets/none.js").Code)
	w := serve(h, request(http.MethodDelete, "/api/rules", ""))
	assert.Equal(t, http.StatusMethodNotAllowed, w.Code)
	assert.Equal(t, "GET, PUT", w.Header().Get("Allow"))
}

func TestEveryReplyHasThePolicy(t *testing.T) {
	h := console.Handler(newEngine(t))
	for _, target := range []string{"/", "/assets/icon.svg", "/api/rules", "/api/none"} {
		header := get(h, target).Header()
		assert.Contains(t, header.Get("Content-Security-Policy"), "default-src 'none'")
		assert.NotContains(t, header.Get("Content-Security-Policy"), "unsafe")
		assert.Equal(t, "nosniff", header.Get("X-Content-Type-Options"))
	}
}

func TestListen(t *testing.T) {
	engine := newEngine(t)
	require.NoError(t, engine.Load([]byte("{} # none\n")))
	for _, addr := range []string{"", ":0", "127.0.0.1:0"} {
		server, err := console.Listen(addr, engine)
		require.NoError(t, err)
		assert.Regexp(t, `^http://127\.0\.0\.1:\d+$`, server.URL())

		resp, err := http.Get(server.URL() + "/api/rules")
		require.NoError(t, err)
		body, err := io.ReadAll(resp.Body)
		require.NoError(t, err)
		require.NoError(t, resp.Body.Close())
		assert.Equal(t, "{} # none\n", string(body))

		_, err = console.Listen(strings.TrimPrefix(server.URL(), "http://"), engine)
		require.Error(t, err, "the port is taken")
		require.NoError(t, server.Close())
		require.NoError(t, server.Close())
	}
}

func TestListenRefuses(t *testing.T) {
	engine := newEngine(t)
	for addr, want := range map[string]string{"0.0.0.0:0": "not a loopback", "[::]:0": "not a loopback", "7070": "localhost:7070"} {
		_, err := console.Listen(addr, engine, console.Token("secret"))
		assert.ErrorContains(t, err, want)
	}
	_, err := console.Listen("", engine, console.Token(""))
	assert.ErrorContains(t, err, "empty secret")
}
