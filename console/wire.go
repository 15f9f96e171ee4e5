package console

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"slices"

	"github.com/sentinel/sentinel/runtime/rule"
)

// A failure is the reply to a request that was not carried out.
type failure struct {
	status   int
	Message  string    `json:"error"`
	Mistakes []mistake `json:"errors,omitempty"`
}

// A mistake is one fault in a rules document.
type mistake struct {
	Line    int    `json:"line"`
	Column  int    `json:"column"`
	Message string `json:"message"`
	Key     string `json:"key,omitempty"` // for the form to mark
}

func fail(status int, format string, args ...any) *failure {
	return &failure{status: status, Message: fmt.Sprintf(format, args...)}
}

func (f *failure) write(w http.ResponseWriter) {
	if f.status == http.StatusUnauthorized {
		w.Header().Set("WWW-Authenticate", `Bearer realm="sentinel"`)
	}
	writeJSON(w, f.status, f)
}

// invalid reports a document that is not valid. It returns nil for any other error, and for none.
func invalid(err error) *failure {
	errs, ok := errors.AsType[rule.Errors](err)
	if !ok {
		return nil
	}
	f := fail(http.StatusUnprocessableEntity, "%v", errs)
	for _, e := range errs {
		f.Mistakes = append(f.Mistakes, mistake{Line: e.Line, Column: e.Column, Message: e.Message})
	}
	return f
}

func writeJSON[T any](w http.ResponseWriter, status int, reply T) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(reply) // the client has gone
}

var yamlTypes = []string{"application/yaml", "application/x-yaml", "text/yaml"}

// readBody returns a body of one of the given media types, and no larger than a rules file may be.
func readBody(w http.ResponseWriter, r *http.Request, types ...string) ([]byte, *failure) {
	if given, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); !slices.Contains(types, given) {
		return nil, fail(http.StatusUnsupportedMediaType, "the Content-Type must be %s", types[0])
	}
	tooLarge := fail(http.StatusRequestEntityTooLarge, "the body is larger than the limit of %d MiB", rule.MaxBytes>>20)
	if r.ContentLength > rule.MaxBytes {
		return nil, tooLarge
	}
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, rule.MaxBytes))
	if _, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return nil, tooLarge
	} else if err != nil {
		return nil, fail(http.StatusBadRequest, "reading the body: %v", err)
	}
	return body, nil
}
