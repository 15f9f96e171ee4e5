package console

import (
	"context"
	"log/slog"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sentinel/sentinel/console"
	sentinel "github.com/sentinel/sentinel/runtime"
)

// A service is an engine on a rules file, with its console.
type service struct {
	t      *testing.T
	path   string
	engine *sentinel.Engine
	server *console.Server
	ctx    context.Context
}

func newService(t *testing.T, rules string, options ...console.Option) *service {
	s := &service{t: t, path: filepath.Join(t.TempDir(), "sentinel.yaml")}
	s.write(rules)
	s.start(options...)
	t.Cleanup(s.stop)
	return s
}

func (s *service) start(options ...console.Option) {
	var err error
	s.engine, err = sentinel.New(sentinel.RulesFile(s.path), sentinel.Logger(slog.New(slog.DiscardHandler)))
	require.NoError(s.t, err)
	s.server, err = console.Listen("", s.engine, options...)
	require.NoError(s.t, err)
	s.ctx = sentinel.WithEngine(context.Background(), s.engine)
}

func (s *service) stop() {
	require.NoError(s.t, s.server.Close())
	s.engine.Close()
}

func (s *service) url(view string) string { return s.server.URL() + "/#/" + view }

func (s *service) write(rules string) {
	require.NoError(s.t, os.WriteFile(s.path, []byte(rules), 0o600))
}

func (s *service) file() string {
	text, err := os.ReadFile(s.path)
	require.NoError(s.t, err)
	return string(text)
}

// call makes n calls whose body returns result, and counts those that pass.
func (s *service) call(name string, n int, result error) (passed int) {
	for range n {
		_ = sentinel.Do(s.ctx, name, func(context.Context) error { passed++; return result })
	}
	return passed
}

// repeat runs f until the test ends, so that the last minute has traffic however slow the browser is.
func (s *service) repeat(f func()) {
	var wg sync.WaitGroup
	s.t.Cleanup(wg.Wait)
	wg.Go(func() {
		for ; s.t.Context().Err() == nil; time.Sleep(50 * time.Millisecond) {
			f()
		}
	})
}
