package c

// typedef int handle;
import "C"

//sentinel:resource
func Close(h C.handle) error { return nil }
