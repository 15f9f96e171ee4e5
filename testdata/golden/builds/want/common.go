//go:build linux || windows

package builds

//sentinel:resource
func Stdin() (Handle, error) {
	return guardStdin() // written by sentinel-gen; edit unguardedStdin
}

func unguardedStdin() (Handle, error) { return stdin, nil }
