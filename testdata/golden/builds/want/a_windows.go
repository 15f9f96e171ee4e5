package builds

import "syscall"

//sentinel:resource ignore=syscall.ERROR_FILE_NOT_FOUND
func Open(arg1 *syscall.Handle) error {
	return guardOpen(arg1) // written by sentinel-gen; edit unguardedOpen
}

func unguardedOpen(*syscall.Handle) error { return nil }

type Handle uintptr

var stdin Handle
