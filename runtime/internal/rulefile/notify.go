package rulefile

import (
	"context"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"github.com/fsnotify/fsnotify"
)

// A folder with more than maxNoise events a second for other files, such as a
// log, costs less to poll than to listen to.
const maxNoise = 200

// A subscription hears of changes to the file and to each entry on the way to
// it. It serves for one change, after which the way may be another.
type subscription struct {
	watcher *fsnotify.Watcher
	entries map[string]bool
	trouble chan struct{} // events may have been lost; closed after the watcher
}

// subscribe returns nil if the system will not report every change, as when
// it is out of inotify instances.
func subscribe(path string) *subscription {
	watcher, err := fsnotify.NewWatcher()
	if err != nil {
		return nil
	}
	s := &subscription{watcher: watcher, entries: map[string]bool{}, trouble: make(chan struct{}, 1)}
	go s.drainErrors()
	complete := true
	var last string
	target := resolve(path, func(entry string) {
		s.entries[entry], last = true, entry
		if info, err := os.Lstat(entry); err != nil || !info.IsDir() {
			complete = watcher.Add(filepath.Dir(entry)) == nil && complete
		} else if runtime.GOOS == "linux" {
			// This shows a folder higher up being replaced. It is left out
			// elsewhere: kqueue opens every file of a watched folder.
			_ = watcher.Add(filepath.Dir(entry))
		}
	})
	// Only the file itself reports a write through a bind mount or a hard
	// link. If it is missing, its folder reports its arrival.
	if info, err := os.Stat(target); err == nil && (info.Mode().IsRegular() || info.IsDir()) {
		complete = watcher.Add(last) == nil && complete
	}
	if !complete {
		s.close()
		return nil
	}
	return s
}

// wait returns once the file may have changed, or ctx ends, or the folders
// prove too noisy to listen to.
func (s *subscription) wait(ctx context.Context) (noisy bool) {
	noise, since := 0, time.Now()
	for noise <= maxNoise {
		select {
		case <-ctx.Done():
			return false
		case <-s.trouble:
			return false
		case event, ok := <-s.watcher.Events:
			if !ok || s.entries[filepath.Clean(event.Name)] {
				return false
			}
			if time.Since(since) > time.Second {
				noise, since = 0, time.Now()
			}
			noise++
		}
	}
	return true
}

// drainErrors must run all the time: fsnotify sends some errors while it holds
// the lock that Add and Close need.
func (s *subscription) drainErrors() {
	defer close(s.trouble)
	for range s.watcher.Errors {
		select {
		case s.trouble <- struct{}{}:
		default:
		}
	}
}

func (s *subscription) close() {
	_ = s.watcher.Close()
	for range s.trouble { // until drainErrors has ended
	}
}
