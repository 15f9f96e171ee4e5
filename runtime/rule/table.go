package rule

import (
	"slices"
	"strings"
)

// A section is a top-level key of the file: a kind, whatever its struct.
type section interface {
	describe() about
	read(*reader, pair)
	check(*checker, *Set)
	write(*strings.Builder, *Set)
	schema() schema
}

// A kind is the table for the rules held in struct R.
type kind[R any] struct {
	about
	single  bool // one rule, not a list
	get     func(*Set) []R
	put     func(*Set, []R)
	id      func(*R) string
	keys    []key[R]
	choices []choice
	verify  func(*R, inspection) // the checks that compare values, if any
}

func (k *kind[R]) index(name string) int {
	return slices.IndexFunc(k.keys, func(key key[R]) bool { return key.name == name })
}

// about is what can be said of a key without knowing its type.
type about struct {
	name      string
	doc       string
	byDefault any      // as the schema shows it
	needs     string   // a key without which this one means nothing
	excludes  []string // keys it cannot go with
	aka       []string // what Sentinel and others call it, for suggestions
}

func (a about) describe() about { return a }

// A choice is a group of keys of which a rule has exactly one.
type choice struct {
	among   []string
	several bool   // or more
	unless  string // or none, if it has this key
}

// A form is a type of value with its range.
type form[T any] struct {
	read   func(*reader, pair) (T, bool) // reports its own mistakes
	check  func(T) string                // what is wrong, worded to follow the key's name; "" if nothing
	isSet  func(T) bool
	write  func(T) string
	schema schema
	off    schema // the values, if any, that are the same as leaving the key out
}

// A key is a form bound to a field of struct R.
type key[R any] struct {
	about
	read        func(*reader, pair, *R) bool
	check       func(*R) string
	isSet       func(*R) bool
	write       func(*R) string
	schema, off schema
}

func field[R, T any](a about, f form[T], in func(*R) *T) key[R] {
	return key[R]{
		about: a,
		read: func(r *reader, p pair, rule *R) (ok bool) {
			*in(rule), ok = f.read(r, p)
			return ok
		},
		check:  func(rule *R) string { return f.check(*in(rule)) },
		isSet:  func(rule *R) bool { return f.isSet(*in(rule)) },
		write:  func(rule *R) string { return f.write(*in(rule)) },
		schema: f.schema,
		off:    f.off,
	}
}

// setIf is for a key whose zero can be meant.
func (k key[R]) setIf(isSet func(*R) bool) key[R] {
	k.isSet = isSet
	return k
}
