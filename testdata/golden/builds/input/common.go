//go:build linux || windows

package builds

//sentinel:resource
func Stdin() (Handle, error) { return stdin, nil }
