// Package handlers has every form of handler, and every place that one can be.
package handlers

import (
	"context"
	"errors"
	"fmt"

	_ "example.com/app/handlers/shared"
	sentinel "github.com/sentinel/sentinel/runtime"
)

var errBroken = errors.New("broken")

//sentinel:resource all blockHandler=withBoth
func Both(ctx context.Context, n int) string { return "body" }

func withBoth(_ context.Context, n int, err *sentinel.BlockError) string {
	return fmt.Sprint(n, " ", err.Kind)
}

//sentinel:resource all blockHandler=withArgs
func Args(ctx context.Context, n int) string { return "body" }

func withArgs(_ context.Context, n any) string { return fmt.Sprint(n) }

//sentinel:resource all fallback=withError
func Err(ctx context.Context, n int) string { return "body" }

func withError(err error) string { return fmt.Sprint(errors.Is(err, sentinel.ErrBlocked)) }

//sentinel:resource all blockHandler=shared.Busy
func Imported(ctx context.Context) string { return "body" }

//sentinel:resource all blockHandler=example.com/app/handlers/far.Away
func ByPath(ctx context.Context) string { return "body" }

//sentinel:resource all blockHandler=asSlice
func Slice(ctx context.Context, words ...string) string { return fmt.Sprint(words) }

func asSlice(_ context.Context, words []string, _ error) string { return fmt.Sprint("slice ", words) }

//sentinel:resource all blockHandler=spread
func Spread(ctx context.Context, values ...any) string { return fmt.Sprint(len(values)) }

func spread(_ context.Context, values ...any) string { return fmt.Sprint("spread ", len(values)) }

var dropped int

//sentinel:resource all blockHandler=drop
func Notify(ctx context.Context) {}

func drop() { dropped++ }

//sentinel:resource all fallback=original
func Reassign(ctx context.Context, n int) (context.Context, int, error) {
	ctx, n = context.WithoutCancel(ctx), n+1
	return ctx, n, errBroken
}

func original(ctx context.Context, n int) (context.Context, int, error) { return ctx, n, nil }

type (
	Cat struct{ name string }
	Dog struct{ name string }
)

//sentinel:resource all blockHandler=busy
func (c Cat) Speak(ctx context.Context) string { return "miaow" }

//sentinel:resource all blockHandler=busy
func (d *Dog) speak(ctx context.Context) string { return "woof" }

func (d *Dog) Greet(ctx context.Context) string { return d.speak(ctx) }

//sentinel:resource all blockHandler=busy
func Speak(ctx context.Context) string { return "hello" }

func (c *Cat) busy() string { return "cat " + c.name }
func (d *Dog) busy() string { return "dog " + d.name }
func busy() string          { return "nobody" }
