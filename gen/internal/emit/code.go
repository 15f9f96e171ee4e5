package emit

import (
	"regexp"
	"slices"
	"strings"
)

// Code is a Go expression whose packages and variables get their names only when a file is written,
// so that none of them hides another.
type Code []piece

type pieceKind int

const (
	verbatim pieceKind = iota
	parameter
	temporary
	qualifier
)

type piece struct {
	kind pieceKind
	text string
	path string // of a qualifier
}

// Text is code as it stands.
func Text(text string) Code { return Code{{text: text}} }

// Parameter is the receiver or parameter that the wrapper knows by that name.
func Parameter(name string) Code { return Code{{kind: parameter, text: name}} }

// Temporary is a variable that a [Step] declares.
func Temporary(name string) Code { return Code{{kind: temporary, text: name}} }

// Qualifier is an imported package, to be followed by a dot.
func Qualifier(path, name string) Code { return Code{{kind: qualifier, text: name, path: path}} }

// Join strings code together.
func Join(parts ...Code) Code { return slices.Concat(parts...) }

// identifier finds a name, and the dots before it.
var identifier = regexp.MustCompile(`(\.*)([\pL_][\pL\pN_]*)`)

// addFree adds the names that c takes from the scope around it, and perhaps a few more.
func (c Code) addFree(names map[string]bool) {
	for _, p := range c {
		if p.kind == verbatim {
			for _, m := range identifier.FindAllStringSubmatch(p.text, -1) {
				if m[1] != "." {
					names[m[2]] = true
				}
			}
		}
	}
}

// HasPrefix reports whether the code starts with that text.
func (c Code) HasPrefix(text string) bool { return len(c) > 0 && strings.HasPrefix(c[0].text, text) }
