package rule

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// An Error is one mistake in a set of rules. Line and Column count from 1;
// like File, they are zero for rules built in Go.
type Error struct {
	File         string
	Line, Column int
	Message      string
}

// Error returns file:line:column: message, less the parts that are not known.
func (e Error) Error() string {
	where := e.File
	if e.Line > 0 {
		where = strings.TrimPrefix(fmt.Sprintf("%s:%d:%d", e.File, e.Line, e.Column), ":")
	}
	if where == "" {
		return e.Message
	}
	return where + ": " + e.Message
}

// Errors lists the mistakes in a set of rules, in the order of the file. After
// 100 of them, a last entry says that there are more.
type Errors []Error

// Error returns one line per mistake.
func (e Errors) Error() string {
	lines := make([]string, len(e))
	for i := range e {
		lines[i] = e[i].Error()
	}
	return strings.Join(lines, "\n")
}

// Unwrap lets errors.As find the first [Error].
func (e Errors) Unwrap() []error {
	errs := make([]error, len(e))
	for i := range e {
		errs[i] = e[i]
	}
	return errs
}

const maxErrors = 100

// A report collects mistakes.
type report struct{ errors Errors }

func (r *report) full() bool { return len(r.errors) > maxErrors }

func (r *report) add(e Error) {
	// A mistake under an anchor comes up again at each alias.
	if !r.full() && !slices.Contains(r.errors, e) {
		r.errors = append(r.errors, e)
	}
}

func (r *report) err() error {
	if len(r.errors) == 0 {
		return nil
	}
	slices.SortStableFunc(r.errors, func(a, b Error) int {
		return cmp.Or(cmp.Compare(a.Line, b.Line), cmp.Compare(a.Column, b.Column))
	})
	if r.full() {
		r.errors[maxErrors].Message = fmt.Sprintf("more mistakes follow; only the first %d are listed", maxErrors)
	}
	return r.errors
}

// excerpt quotes a user's text for a message, which must stay one short line.
func excerpt(text string) string {
	const most = 60
	quoted := fmt.Sprintf("%.*q", most, text)
	if len(text) > most && quoted != strconv.Quote(text) {
		quoted += "..."
	}
	return quoted
}

// join lists words as prose: "a, b or c".
func join(words []string, conjunction string) string {
	last := len(words) - 1
	if last == 0 {
		return words[0]
	}
	return strings.Join(words[:last], ", ") + " " + conjunction + " " + words[last]
}
