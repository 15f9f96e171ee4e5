package builds

import "syscall"

//sentinel:resource
func Open(*syscall.Utsname) error { return nil }

type Handle struct{ fd int }

var stdin = Handle{fd: 0}
