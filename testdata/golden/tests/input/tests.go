// Package tests has marked functions in its test files.
package tests

type Item struct{ Name string }
