package main

import (
	"context"

	sentinel "github.com/sentinel/sentinel/runtime"
)

//sentinel:resource pass
func pass(arg1 context.Context, n int) (int, error) {
	return guardPass(arg1, n) // written by sentinel-gen; edit unguardedPass
}

func unguardedPass(_ context.Context, n int) (int, error) {
	return n + 1, nil
}

//sentinel:resource pass
func handOn(ctx context.Context, n int) (int, error) {
	return guardHandOn(ctx, n) // written by sentinel-gen; edit unguardedHandOn
}

func unguardedHandOn(ctx context.Context, n int) (int, error) {
	return callee(ctx, n)
}

//sentinel:resource refused
func refused(arg1 context.Context, n int) (int, error) {
	return guardRefused(arg1, n) // written by sentinel-gen; edit unguardedRefused
}

func unguardedRefused(_ context.Context, n int) (int, error) {
	return n + 1, nil
}

//sentinel:resource refused blockHandler=busy
func handled(arg1 context.Context, n int) (int, error) {
	return guardHandled(arg1, n) // written by sentinel-gen; edit unguardedHandled
}

func unguardedHandled(_ context.Context, n int) (int, error) {
	return n + 1, nil
}

func busy(blocked *sentinel.BlockError) (int, error) { return -int(blocked.RetryAfter), nil }

//sentinel:resource hot params=id
func hot(arg1 context.Context, id string) (int, error) {
	return guardHot(arg1, id) // written by sentinel-gen; edit unguardedHot
}

func unguardedHot(_ context.Context, id string) (int, error) {
	return len(id), nil
}

//go:noinline
func callee(ctx context.Context, n int) (int, error) {
	return n + 1, ctx.Err()
}
