// Package builtin hides a built-in function that a guard would use.
package builtin

import "io/fs"

func new(op string) error { return &fs.PathError{Op: op, Err: fs.ErrNotExist} }

//sentinel:resource ignore=*fs.PathError fallback=none
func Open() error { return new("open") }

func none() error { return nil }
