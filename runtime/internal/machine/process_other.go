//go:build !unix && !windows

package machine

import "time"

// processTime reports that the process's CPU time is not known here.
func processTime() (time.Duration, bool) { return 0, false }
