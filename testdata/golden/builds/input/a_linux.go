package builds

import "syscall"

//sentinel:resource
func Open(*syscall.Utsname) error { return nil }
