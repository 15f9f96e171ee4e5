// Package sentineltest gives a test rules of its own, in one line.
//
// Each function makes an engine that logs to the test and is closed when the
// test ends. Called inside testing/synctest, the engine runs on its fake time.
// The rules may be indented with tabs, as the Go around them is.
package sentineltest

import (
	"context"
	"log/slog"
	"regexp"
	"strings"
	"testing"

	sentinel "github.com/sentinel/sentinel/runtime"
	"github.com/sentinel/sentinel/runtime/rule"
)

var indent = regexp.MustCompile(`(?m)^\t+`)

// Rules returns a context whose calls obey the given sentinel.yaml text, and
// share nothing with any other test.
func Rules(t testing.TB, yaml string) context.Context {
	t.Helper()
	return sentinel.WithEngine(t.Context(), Engine(t, yaml))
}

// Refuse returns a context in which every call of the named resources is refused.
func Refuse(t testing.TB, resources ...string) context.Context {
	t.Helper()
	var rules rule.Set
	for _, name := range resources {
		rules.Flow = append(rules.Flow, rule.Flow{Resource: name})
	}
	return Rules(t, string(rules.YAML()))
}

// Default makes the rules the default engine's until the test ends, for functions
// that take no context. Like t.Setenv, it cannot be used in a parallel test.
func Default(t testing.TB, yaml string) *sentinel.Engine {
	t.Helper()
	t.Setenv("SENTINEL_CONFIG", "") // for its check that the test is not parallel
	engine := Engine(t, yaml)
	previous := sentinel.SetDefault(engine)
	t.Cleanup(func() { sentinel.SetDefault(previous) })
	return engine
}

// Engine returns an engine with the given rules, for a test that reads its
// statistics, reloads it or hands it to an adapter.
func Engine(t testing.TB, yaml string, opts ...sentinel.Option) *sentinel.Engine {
	t.Helper()
	output := &output{to: t.Output()}
	logger := sentinel.Logger(slog.New(slog.NewTextHandler(output, &slog.HandlerOptions{Level: slog.LevelWarn})))
	engine, err := sentinel.New(append([]sentinel.Option{logger}, opts...)...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		engine.Close()
		output.close()
	})
	spaced := indent.ReplaceAllStringFunc(yaml, func(tabs string) string { return strings.Repeat("    ", len(tabs)) })
	if err := engine.Load([]byte(spaced)); err != nil {
		t.Fatal(err)
	}
	return engine
}
