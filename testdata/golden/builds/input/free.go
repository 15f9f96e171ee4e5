//go:build !premium

// Package builds has files for other systems, and behind tags.
package builds

//sentinel:resource
func Plan() (string, error) { return "free", nil }
