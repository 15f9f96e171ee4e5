// Package registry has no file that Linux would build.
package registry

//sentinel:resource
func Read(key string) (string, error) {
	return guardRead(key) // written by sentinel-gen; edit unguardedRead
}

func unguardedRead(key string) (string, error) { return key, nil }
