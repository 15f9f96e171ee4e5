package sentinelhttp_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	sentinel "github.com/sentinel/sentinel/runtime"
	"github.com/sentinel/sentinel/runtime/sentinelhttp"
	"github.com/sentinel/sentinel/runtime/sentineltest"
)

func open(ctx context.Context, client *http.Client, url string) (io.ReadCloser, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return nil, err
	}
	response, err := client.Do(request)
	if err != nil {
		return nil, err
	}
	return response.Body, nil
}

func fetch(ctx context.Context, client *http.Client, url string) (string, error) {
	body, err := open(ctx, client, url)
	if err != nil {
		return "", err
	}
	defer body.Close()
	text, err := io.ReadAll(body)
	return string(text), err
}

// clientOf returns a client whose requests are all the resource "api".
func clientOf(server *httptest.Server, engine *sentinel.Engine) *http.Client {
	name := sentinelhttp.Name(func(*http.Request) string { return "api" })
	return &http.Client{Transport: sentinelhttp.Transport(server.Client().Transport, sentinelhttp.Engine(engine), name)}
}

func endless(w http.ResponseWriter, r *http.Request) {
	w.(http.Flusher).Flush()
	<-r.Context().Done()
}

func TestTransportHoldsItsEntryUntilTheBodyIsClosed(t *testing.T) {
	engine := sentineltest.Engine(t, `flow: [{resource: api, concurrency: 1}]`)
	server := start(t, http.HandlerFunc(endless))
	client := clientOf(server, engine)
	body, err := open(t.Context(), client, server.URL)
	require.NoError(t, err)
	_, err = open(t.Context(), client, server.URL)
	require.ErrorIs(t, err, sentinel.ErrBlocked)
	expect(t, engine, map[string]tally{"api": {passed: 1, blocked: 1, inFlight: 1}})

	interrupted := make(chan error)
	go func() { _, err := io.ReadAll(body); interrupted <- err }()
	body.Close()
	body.Close()
	assert.Error(t, <-interrupted)
	expect(t, engine, map[string]tally{"api": {passed: 1, blocked: 1}})
}

func TestTransportFreesABodyThatIsNeverClosed(t *testing.T) {
	engine := sentineltest.Engine(t, "{}")
	mux := http.NewServeMux()
	mux.HandleFunc("/endless", endless)
	mux.HandleFunc("/short", ok)
	mux.HandleFunc("/empty", func(http.ResponseWriter, *http.Request) {})
	server := start(t, mux)
	client := clientOf(server, engine)

	_, err := open(t.Context(), client, server.URL+"/empty")
	require.NoError(t, err)
	body, err := open(t.Context(), client, server.URL+"/short")
	require.NoError(t, err)
	_, err = io.ReadAll(body)
	require.NoError(t, err)
	ctx, cancel := context.WithCancel(t.Context())
	_, err = open(ctx, client, server.URL+"/endless")
	require.NoError(t, err)
	cancel()
	expect(t, engine, map[string]tally{"api": {passed: 3}})
}

func TestTransportFailures(t *testing.T) {
	for name, c := range map[string]struct {
		handler http.HandlerFunc
		timeout time.Duration
		failed  int64
	}{
		"404":         {handler: http.NotFound},
		"502":         {handler: func(w http.ResponseWriter, _ *http.Request) { http.Error(w, "bad", http.StatusBadGateway) }, failed: 1},
		"empty 500":   {handler: func(w http.ResponseWriter, _ *http.Request) { fail(w) }, failed: 1},
		"no response": {handler: explode, failed: 1},
		"cut short": {failed: 1, handler: func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Length", "10")
			fmt.Fprint(w, "half")
		}},
		"client timeout": {handler: endless, timeout: 500 * time.Millisecond, failed: 1},
	} {
		t.Run(name, func(t *testing.T) {
			engine := sentineltest.Engine(t, "{}")
			server := start(t, c.handler)
			client := clientOf(server, engine)
			client.Timeout = c.timeout
			_, _ = fetch(t.Context(), client, server.URL)
			expect(t, engine, map[string]tally{"api": {passed: 1, failed: c.failed}})
		})
	}
}

func TestTransportNamesByHostAndClosesARefusedBody(t *testing.T) {
	// A transport that only reads files cannot reach these hosts, refused or not.
	transport := sentinelhttp.Transport(http.NewFileTransport(http.Dir(t.TempDir())),
		sentinelhttp.Engine(sentineltest.Engine(t, `flow: [{pattern: ".*", limit: 0}]`)))
	for url, want := range map[string]string{
		"https://API.test:443/a?b":  "api.test",
		"http://ann:pw@api.test:80": "api.test",
		"http://api.test:443":       "api.test:443",
		"http://[::1]:8080":         "[::1]:8080",
	} {
		body, upload := io.Pipe()
		request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, url, body)
		require.NoError(t, err)
		_, err = transport.RoundTrip(request) //nolint:bodyclose // there is no response
		var blocked *sentinel.BlockError
		require.ErrorAs(t, err, &blocked)
		assert.Equal(t, want, blocked.Resource)
		_, err = upload.Write([]byte("a"))
		assert.ErrorIs(t, err, io.ErrClosedPipe)
	}
}
