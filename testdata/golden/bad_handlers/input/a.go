package badhandlers

import (
	"context"
	"os"
	"strconv"

	sentinel "github.com/sentinel/sentinel/runtime"
)

type Svc struct{ limit int }

//sentinel:resource blockHandler=userBuzy fallback=cahced
func (s *Svc) Misspelt(ctx context.Context, id int64) (string, error) { return "", nil }

func userBusy() (string, error) { return "", nil }

func (s *Svc) cached() (string, error) { return "", nil }

//sentinel:resource blockHandler=wrongArgs fallback=onlyBlocks
func Mistyped(ctx context.Context, id int64) (string, error) { return "", nil }

func wrongArgs(id int) (string, error) { return "", nil }

func onlyBlocks(*sentinel.BlockError) (string, error) { return "", nil }

//sentinel:resource fallback=typedNil
func TypedNil() error { return nil }

func typedNil() *os.PathError { return nil }

//sentinel:resource fallback=Itself blockHandler=Svc
func Itself() error { return nil }

//sentinel:resource blockHandler=strconv.Itao fallback=nowhere.Func
func Elsewhere(n int) (string, error) { return strconv.Itoa(n), nil }

//sentinel:resource blockHandler=example.com/app/missing.Func fallback=onlyInTests
func Missing() error { return nil }

//sentinel:resource blockHandler=example.com/app/bad_handlers/above.Busy
//sentinel:resource fallback=example.com/app/bad_handlers/above/internal/hidden.Busy
func Unreachable() error { return nil }

//sentinel:resource fallback=number
func Constrained() string { return "" }

func number[T int | float64]() T { return 0 }

//sentinel:resource fallback=s.Again
func (s Svc) Again() error { return nil }

//sentinel:resource fallback=Generic[T]
func Generic[T any]() error { return nil }
