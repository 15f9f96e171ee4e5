package builds

import "syscall"

//sentinel:resource
func Open(arg1 *syscall.Utsname) error {
	return guardOpen(arg1) // written by sentinel-gen; edit unguardedOpen
}

func unguardedOpen(*syscall.Utsname) error { return nil }

type Handle struct{ fd int }

var stdin = Handle{fd: 0}
