//go:build ignore

package main

//sentinel:resource
func run() error { return nil }
