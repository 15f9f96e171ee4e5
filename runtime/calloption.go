package sentinel

import "github.com/sentinel/sentinel/runtime/internal/chain"

// A CallOption says something about one call. Making one allocates nothing,
// and the zero CallOption does nothing.
type CallOption = chain.Option

// Integer is any integer type.
type Integer interface {
	~int | ~int8 | ~int16 | ~int32 | ~int64 | ~uint | ~uint8 | ~uint16 | ~uint32 | ~uint64 | ~uintptr
}

// Weight sets what the call counts for against rate limits. Below 1 counts as 1.
func Weight[T Integer](n T) CallOption { return chain.Weight(uint64(max(n, 1))) }

// Inbound makes the call subject to the system rule. It does nothing inside a
// call that is inbound already, so that a request counts once.
func Inbound() CallOption { return chain.Inbound() }

// StringParam gives hot-parameter rules the value of the named parameter.
func StringParam[T ~string](name string, v T) CallOption { return chain.Text(name, string(v)) }

// IntParam is [StringParam] for an integer, which rules know by its decimal text.
func IntParam[T Integer](name string, v T) CallOption { return chain.Number(name, uint64(v), v < 0) }

// BoolParam is [StringParam] for a bool, which rules know as true or false.
func BoolParam[T ~bool](name string, v T) CallOption {
	if v {
		return chain.Text(name, "true")
	}
	return chain.Text(name, "false")
}
