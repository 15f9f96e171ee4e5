// Package locks returns values that go vet forbids copying.
package locks

import (
	"context"
	"io"
	"sync"
	"sync/atomic"
)

type (
	Cache struct {
		sync.Mutex
		Size int
	}
	Counters [2]struct{ Hits atomic.Int64 }
)

//sentinel:resource open ignore=io.EOF recover=true
func Open(ctx context.Context, size int) (Cache, error) {
	if size < 0 {
		panic("negative")
	}
	return Cache{Size: size}, io.EOF
}

//sentinel:resource count blockHandler=none
func Count() Counters { return Counters{} }

func none() Counters { return Counters{} }
