package sentinelhttp

import (
	"bufio"
	"io"
	"net"
	"net/http"
)

// A recorder notes a response's status and passes everything on.
type recorder struct {
	http.ResponseWriter
	status int // 0 until the final status is sent
}

type (
	flusher  struct{ r *recorder }
	hijacker struct{ r *recorder }
)

// writer returns the recorder as a Flusher or a Hijacker only if the writer
// under it is one, since handlers choose their protocol by asking.
func (r *recorder) writer() http.ResponseWriter {
	_, flushes := r.ResponseWriter.(http.Flusher)
	_, hijacks := r.ResponseWriter.(http.Hijacker)
	switch {
	case flushes && hijacks:
		return struct {
			*recorder
			flusher
			hijacker
		}{r, flusher{r}, hijacker{r}}
	case flushes:
		return struct {
			*recorder
			flusher
		}{r, flusher{r}}
	case hijacks:
		return struct {
			*recorder
			hijacker
		}{r, hijacker{r}}
	default:
		return r
	}
}

// finalStatus returns the status of the response, or 0 if there is none yet.
func (r *recorder) finalStatus() int {
	// Gin's handlers write to its own writer, past the recorder.
	kept, ok := r.ResponseWriter.(interface {
		Status() int
		Written() bool
	})
	if r.status == 0 && ok && (kept.Written() || kept.Status() != http.StatusOK) {
		return kept.Status()
	}
	return r.status
}

func (r *recorder) note(status int) {
	if r.status == 0 {
		r.status = status
	}
}

func (r *recorder) WriteHeader(status int) {
	r.ResponseWriter.WriteHeader(status)
	if status >= http.StatusOK || status == http.StatusSwitchingProtocols { // another status follows the other 1xx
		r.note(status)
	}
}

func (r *recorder) Write(p []byte) (int, error) {
	r.note(http.StatusOK)
	return r.ResponseWriter.Write(p)
}

func (r *recorder) WriteString(s string) (int, error) {
	r.note(http.StatusOK)
	return io.WriteString(r.ResponseWriter, s)
}

// ReadFrom keeps the server's sendfile path open.
func (r *recorder) ReadFrom(src io.Reader) (n int64, err error) {
	if to, ok := r.ResponseWriter.(io.ReaderFrom); ok {
		n, err = to.ReadFrom(src)
	} else {
		n, err = io.Copy(r.ResponseWriter, src)
	}
	if n > 0 {
		r.note(http.StatusOK)
	}
	return n, err
}

// Unwrap serves [http.ResponseController].
func (r *recorder) Unwrap() http.ResponseWriter { return r.ResponseWriter }

// FlushError serves [http.ResponseController].
func (r *recorder) FlushError() error {
	err := http.NewResponseController(r.ResponseWriter).Flush()
	if err == nil {
		r.note(http.StatusOK)
	}
	return err
}

func (r *recorder) Push(target string, options *http.PushOptions) error {
	if pusher, ok := r.ResponseWriter.(http.Pusher); ok {
		return pusher.Push(target, options)
	}
	return http.ErrNotSupported
}

// CloseNotify is long deprecated, but Gin's streaming panics without it.
func (r *recorder) CloseNotify() <-chan bool {
	if notifier, ok := r.ResponseWriter.(interface{ CloseNotify() <-chan bool }); ok {
		return notifier.CloseNotify()
	}
	return nil
}

func (f flusher) Flush() { _ = f.r.FlushError() }

func (h hijacker) Hijack() (net.Conn, *bufio.ReadWriter, error) {
	conn, buffered, err := http.NewResponseController(h.r.ResponseWriter).Hijack()
	if err == nil {
		h.r.note(http.StatusSwitchingProtocols) // no later status reaches the client
	}
	return conn, buffered, err
}
