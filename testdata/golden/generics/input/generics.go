// Package generics has generic functions, receivers and handlers.
package generics

import (
	"cmp"
	"context"
	"slices"
	"time"
)

func zero[T any](error) (T, error) {
	var none T
	return none, nil
}

//sentinel:resource all fallback=zero
func Now(ctx context.Context) (time.Time, error) { return time.Unix(1, 0), nil }

//sentinel:resource all fallback=zero params=key
func Lookup[K ~string, V any](ctx context.Context, m map[K]V, key K) (V, error) { return m[key], nil }

//sentinel:resource all
func Make[T any, _ comparable](ctx context.Context) (*T, T, [1]T, error) {
	return new(T), *new(T), [1]T{}, nil
}

//sentinel:resource all blockHandler=unsorted
func Sort[S ~[]E, E cmp.Ordered](ctx context.Context, s S) S {
	slices.Sort(s)
	return s
}

func unsorted[S ~[]E, E any](_ context.Context, s S) S { return s }

//sentinel:resource all blockHandler=first[string]
func Longest(ctx context.Context, words []string) string { return slices.Max(words) }

//sentinel:resource all blockHandler=first
func Latest(ctx context.Context, all []time.Duration) time.Duration { return slices.Max(all) }

func first[E any](_ context.Context, s []E) E { return s[0] }

//sentinel:resource all blockHandler=noTimes
func Times(ctx context.Context) map[string][]time.Month { return nil }

func noTimes[K comparable, V any]() map[K][]V { return map[K][]V{} }

//sentinel:resource all fallback=noError
func Try[E error](ctx context.Context, err E) (bool, E) { return true, err }

func noError[E error]() (fromBody bool, err E) { return false, err }

type Stack[T any] struct{ items []T }

//sentinel:resource all blockHandler=peek
func (s *Stack[E]) Pop(ctx context.Context) E {
	top := s.peek()
	s.items = s.items[:len(s.items)-1]
	return top
}

func (s *Stack[T]) peek() T { return s.items[len(s.items)-1] }

//sentinel:resource
func (*Stack[_]) Ping(context.Context) error { return nil }
