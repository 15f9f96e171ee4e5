package gen

import (
	"fmt"
	"go/token"
	"strings"

	"github.com/sentinel/sentinel/gen/internal/diag"
)

// A Diagnostic is one finding.
type Diagnostic struct {
	Pos     token.Position // zero if it belongs to no file
	Message string
	Warning bool // it does not stop a run
}

// String returns "file:line:col: message".
func (d Diagnostic) String() string {
	message := d.Message
	if d.Warning {
		message = "warning: " + message
	}
	if d.Pos.Filename == "" {
		return message
	}
	return fmt.Sprintf("%s:%d:%d: %s", d.Pos.Filename, max(d.Pos.Line, 1), max(d.Pos.Column, 1), message)
}

// Diagnostics is findings, by position. It is the error for mistakes in the source.
type Diagnostics []Diagnostic

// Error returns the findings, one to a line.
func (l Diagnostics) Error() string {
	lines := make([]string, len(l))
	for i, d := range l {
		lines[i] = d.String()
	}
	return strings.Join(lines, "\n")
}

func diagnostics(found diag.List) Diagnostics {
	var all Diagnostics
	for _, d := range found.Sorted() {
		all = append(all, Diagnostic(d))
	}
	return all
}
