package builds

import "syscall"

//sentinel:resource ignore=syscall.ERROR_FILE_NOT_FOUND
func Open(*syscall.Handle) error { return nil }

type Handle uintptr

var stdin Handle
