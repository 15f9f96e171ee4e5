package console_test

import (
	"bytes"
	"context"
	"fmt"
	"io/fs"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sentinel/sentinel/console"
	sentinel "github.com/sentinel/sentinel/runtime"
	"github.com/sentinel/sentinel/runtime/rule"
)

const (
	before = "# Ours.\r\nflow:\r\n  - {resource: a, limit: 1} # why\r\n"
	after  = "# Ours.\r\nflow:\r\n  - {resource: a, limit: 2} # why\r\n"
)

type problem struct {
	Error  string
	Errors []struct {
		Line, Column int
		Message, Key string
	}
}

type saved struct{ Version, SavedTo, Message string }

func put(doc, etag string, headers ...string) *http.Request {
	return request(http.MethodPut, "/api/rules", doc, append([]string{"Content-Type", "application/yaml", "If-Match", etag}, headers...)...)
}

func etag(h http.Handler) string { return get(h, "/api/rules").Header().Get("ETag") }

func withFile(t *testing.T, doc string) (h http.Handler, engine *sentinel.Engine, path string) {
	path = filepath.Join(t.TempDir(), "sentinel.yaml")
	require.NoError(t, os.WriteFile(path, []byte(doc), 0o600))
	engine = newEngine(t, sentinel.RulesFile(path))
	return console.Handler(engine, console.AllowEditing()), engine, path
}

func assertFile(t *testing.T, want, path string) {
	t.Helper()
	got, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.Equal(t, want, string(got))
}

func TestPutSavesAndApplies(t *testing.T) {
	h, engine, path := withFile(t, before)
	read := get(h, "/api/rules")
	assert.Equal(t, before, read.Body.String())
	assert.Equal(t, "application/yaml", read.Header().Get("Content-Type"))

	w := serve(h, put(after, read.Header().Get("ETag")))
	assert.Equal(t, path, decode[saved](t, w, http.StatusOK).SavedTo)
	assertFile(t, after, path)
	assert.Equal(t, 2.0, engine.Rules().Flow[0].Limit)
	assert.Equal(t, etag(h), w.Header().Get("ETag"))

	assert.Equal(t, http.StatusOK, serve(h, put(before, `"other", W/`+etag(h))).Code)
}

func TestRefusedPutsChangeNothing(t *testing.T) {
	h, engine, path := withFile(t, before)
	large := after + "#" + strings.Repeat("x", rule.MaxBytes)
	chunked := put(large, etag(h))
	chunked.ContentLength = -1
	for name, tt := range map[string]struct {
		r    *http.Request
		want int
	}{
		"no If-Match":    {put(after, ""), http.StatusPreconditionRequired},
		"stale":          {put(after, `"old"`), http.StatusPreconditionFailed},
		"not YAML":       {put(after, etag(h), "Content-Type", "text/plain"), http.StatusUnsupportedMediaType},
		"empty":          {put("", etag(h)), http.StatusUnprocessableEntity},
		"large":          {put(large, etag(h)), http.StatusRequestEntityTooLarge},
		"large, chunked": {chunked, http.StatusRequestEntityTooLarge},
	} {
		assert.NotEmpty(t, decode[problem](t, serve(h, tt.r), tt.want).Error, name)
	}

	bad := decode[problem](t, serve(h, put("flow:\n  - {resource: a, limt: 2}\n", etag(h))), http.StatusUnprocessableEntity)
	require.NotEmpty(t, bad.Errors)
	assert.Equal(t, 2, bad.Errors[0].Line)
	assert.Contains(t, bad.Errors[0].Message, "limt")

	assertFile(t, before, path)
	assert.Equal(t, 1.0, engine.Rules().Flow[0].Limit)
	assert.NoError(t, engine.Status().LastError)
}

func TestOneOfRacingPutsWins(t *testing.T) {
	h, _, path := withFile(t, before)
	tag := etag(h)
	won := make(chan string, 8)
	var wg sync.WaitGroup
	for i := range cap(won) {
		wg.Go(func() {
			doc := fmt.Sprintf("%s# %d\n", after, i)
			if code := serve(h, put(doc, tag)).Code; code == http.StatusOK {
				won <- doc
			} else {
				assert.Equal(t, http.StatusPreconditionFailed, code)
			}
		})
	}
	wg.Wait()
	require.Len(t, won, 1)
	assertFile(t, <-won, path)
}

func TestPutLeavesAnEditOnDiskAlone(t *testing.T) {
	h, _, path := withFile(t, before)
	tag := etag(h)
	require.NoError(t, os.WriteFile(path, []byte("flow: [half"), 0o600))
	assert.Equal(t, http.StatusPreconditionFailed, serve(h, put(after, tag)).Code)
	assertFile(t, "flow: [half", path)
}

// readOnly stands in for a read-only mount, which a test cannot make: root may write anywhere else.
type readOnly struct{}

func (readOnly) String() string                                      { return "the mount" }
func (readOnly) Watch(_ context.Context, update func([]byte, error)) { update([]byte(before), nil) }
func (readOnly) Save(context.Context, []byte, []byte) error          { return fs.ErrPermission }

func TestPutThatCannotBeSaved(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := console.Handler(newEngine(t, sentinel.RulesFrom(readOnly{})), console.AllowEditing())
		synctest.Wait()
		reply := decode[problem](t, serve(h, put(after, etag(h))), http.StatusInternalServerError)
		assert.Contains(t, reply.Error, "permission denied")
		assert.Equal(t, before, get(h, "/api/rules").Body.String())
	})
}

func TestPutInMemoryIsSaidAndLogged(t *testing.T) {
	var log bytes.Buffer
	engine := newEngine(t, sentinel.Logger(slog.New(slog.NewTextHandler(&log, nil))))
	h := console.Handler(engine, console.AllowEditing())
	require.Equal(t, http.StatusOK, serve(h, put(before, etag(h))).Code)
	reply := decode[saved](t, serve(h, put(after, etag(h))), http.StatusOK)
	assert.Empty(t, reply.SavedTo)
	assert.Contains(t, reply.Message, "in memory only")

	engine.Close()
	assert.Regexp(t, `console changed the rules" peer=127.0.0.1:50000 .*removed="\[flow {resource: a, limit: 1}\]" added="\[flow {resource: a, limit: 2}\]"`, log.String())
}

func TestPreview(t *testing.T) {
	preview := func(tag, edit string) *http.Request {
		return request(http.MethodPost, "/api/rules/preview", edit, "Content-Type", "application/json", "If-Match", tag)
	}
	const raise = `{"kind": "flow", "index": 0, "set": {"limit": 2}}`
	h, _, path := withFile(t, before)
	assert.Equal(t, after, decode[struct{ YAML string }](t, serve(h, preview(etag(h), raise)), http.StatusOK).YAML)
	assertFile(t, before, path)

	bad := decode[problem](t, serve(h, preview(etag(h), `{"kind": "flow", "index": 0, "set": {"per": "soon"}}`)), http.StatusUnprocessableEntity)
	assert.Equal(t, "per", bad.Errors[0].Key)
	assert.Equal(t, http.StatusPreconditionFailed, serve(h, preview(`"old"`, raise)).Code)
	assert.Equal(t, http.StatusBadRequest, serve(h, preview(etag(h), `{"kind": "flow", "index": 1, "delete": true}`)).Code)
	assert.Equal(t, http.StatusBadRequest, serve(h, preview(etag(h), `{"kind": "flow", "indx": 0, "set": {}}`)).Code)

	h, _, _ = withFile(t, "flow:\n  - {resource: a, limit: &n 1}\n  - {resource: b, limit: *n}\n")
	assert.Contains(t, decode[problem](t, serve(h, preview(etag(h), raise)), http.StatusConflict).Error, "YAML editor")
}
