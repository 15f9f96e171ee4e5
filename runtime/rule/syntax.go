package rule

import (
	"bytes"
	"fmt"
	"reflect"
	"strings"
	"unicode/utf8"

	"gopkg.in/yaml.v3"
)

// Where a syntax error is best shown.
const (
	atProblem = iota // where the parser stopped
	atOpening        // where what it was reading began
	atEvent          // at the last thing it read
	atByte           // at a byte that is not text
)

// syntaxErrors adds a place and advice to yaml.v3's messages. The first match counts.
var syntaxErrors = []struct {
	problem string
	at      int
	advice  string
}{
	{"expected ',' or", atOpening, "close the bracket that opens here, separate its items with commas, and quote text that holds any of []{},?"},
	{"expected ':'", atOpening, "write key: value, with a space after the colon"},
	{"unexpected end of stream", atOpening, "close the quote that opens here"},
	{"unexpected document indicator", atOpening, "close the quote that opens here"},
	{"expected key", atProblem, "check the indentation and the quotes"},
	{"expected '-'", atProblem, "check the indentation"},
	{"mapping values are not allowed", atProblem, `check the indentation and the colon on the line above, start comments with #, and quote text that holds ": "`},
	{"tab character", atProblem, "indent with spaces"},
	{"cannot start any token", atProblem, "indent with spaces, not tabs, and quote text that starts with @, % or `"},
	{"unknown escape", atProblem, "put text with backslashes in single quotes"},
	{"Unicode character escape", atProblem, "write the character itself"},
	{"alphabetic or numeric", atOpening, "quote text that starts with * or &"},
	{"unknown anchor", atEvent, "set the anchor with & before its first use, or quote text that starts with *"},
	{"UTF-", atByte, "save the file as UTF-8"},
	{"surrogate", atByte, "save the file as UTF-8"},
	{"invalid Unicode character", atByte, "save the file as UTF-8"},
	{"control characters", atByte, "remove them, and save the file as UTF-8"},
}

// syntaxError reports the error that decoder stopped at.
func (r *reader) syntaxError(decoder *yaml.Decoder, data []byte, err error) {
	message := strings.TrimPrefix(err.Error(), "yaml: ")
	if strings.HasPrefix(message, "line ") {
		_, message, _ = strings.Cut(message, ": ")
	}
	at, advice := atProblem, ""
	for _, known := range syntaxErrors {
		if strings.Contains(message, known.problem) {
			at, advice = known.at, "; "+known.advice
			break
		}
	}
	message = fmt.Sprintf("%.200s", message)

	where := mark(decoder, "parser", "problem_mark")
	switch at {
	case atOpening:
		stopped := where
		if where = mark(decoder, "parser", "context_mark"); stopped.Line > where.Line {
			message += fmt.Sprintf(" by line %d", stopped.Line)
		}
	case atEvent:
		where = mark(decoder, "event", "start_mark")
	case atByte:
		before := data[:min(parserField(decoder, "parser", "problem_offset"), len(data))]
		where.Line = 1 + bytes.Count(before, []byte("\n"))
		where.Column = 1 + utf8.RuneCount(before[bytes.LastIndexByte(before, '\n')+1:])
	}
	if line := lineWithNoBreakSpace(data, where.Line); line > 0 {
		advice += fmt.Sprintf("; line %d has a no-break space, which YAML does not take for a space", line)
	}
	r.fail(where, "not valid YAML: %s%s", message, advice)
}

// lineWithNoBreakSpace looks at a line and the last with content above it, for the
// character that text pasted from a web page brings along unseen. It gives 0 for none.
func lineWithNoBreakSpace(data []byte, near int) (found int) {
	n := 0
	for line := range bytes.Lines(data) {
		n++
		switch line = bytes.Trim(line, " \t\r\n"); {
		case n > near || n == near && found > 0:
			return found
		case len(line) == 0 || line[0] == '#':
		case bytes.ContainsRune(line, '\u00a0'):
			found = n
		default:
			found = 0
		}
	}
	return found
}

func mark(decoder *yaml.Decoder, owner, name string) *yaml.Node {
	return &yaml.Node{
		Line:   1 + parserField(decoder, owner, name, "line"),
		Column: 1 + parserField(decoder, owner, name, "column"),
	}
}

// parserField reads an integer from the decoder's private state, or gives 0.
// yaml.v3 knows where it stopped, but its errors have no column, and a line
// that may be missing, one short, or that of the enclosing block. The tests of
// syntax errors fail if these fields ever move.
func parserField(decoder *yaml.Decoder, path ...string) int {
	v := reflect.ValueOf(decoder)
	for _, name := range append([]string{"parser"}, path...) {
		if v = reflect.Indirect(v); v.Kind() != reflect.Struct {
			return 0
		}
		v = v.FieldByName(name)
	}
	if !v.CanInt() {
		return 0
	}
	return int(v.Int())
}
