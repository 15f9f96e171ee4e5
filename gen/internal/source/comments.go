package source

import (
	"go/ast"
	"regexp"
	"slices"
	"strings"
)

var (
	// governsBody matches the comments that are about a function's statements.
	governsBody = regexp.MustCompile(`^//(go:(noinline|nosplit|norace|nocheckptr)\b|\s*(nolint|#nosec|lint:ignore|(gocyclo|gocognit|exhaustive|coverage):ignore|gosec:disable|revive:disable-next-line)\b)`)
	// governsBoth matches those of them that may as well be about its name or signature.
	governsBoth = regexp.MustCompile(`^//(nolint:[\w,]*\b(revive|stylecheck|golint|ireturn|nonamedreturns|unused|predeclared)\b|lint:ignore (ST|U)1|revive:)`)
	// toolSyntax is what gofmt takes for a directive. It treats the rest as prose, which cannot leave a paragraph without a trace.
	toolSyntax = regexp.MustCompile(`^//[a-z0-9]+:[a-z0-9]`)
)

// docLines returns the lines of decl's doc comment with their endings, and the offset of the first.
func (t Text) docLines(decl *ast.FuncDecl) (lines []string, start int) {
	end := t.indented(decl.Pos())
	if decl.Doc == nil {
		return nil, end
	}
	start = t.indented(decl.Doc.Pos())
	return slices.Collect(strings.Lines(string(t.Src[start:end]))), start
}

// divideDoc shares out a doc comment between the wrapper and the body's half.
func (t Text) divideDoc(decl *ast.FuncDecl) (wrapper, body string, moved []int) {
	lines, _ := t.docLines(decl)
	starts := map[int]string{} // the comments that begin a line, by how far above the function they are
	for _, c := range decl.Doc.List {
		if t.Src[t.indented(c.Pos())-1] == '\n' {
			starts[t.line(decl.Pos())-t.line(c.Pos())] = c.Text
		}
	}
	for i, line := range lines {
		text := starts[len(lines)-i]
		if governsBody.MatchString(text) {
			body += line
			if toolSyntax.MatchString(text) && !governsBoth.MatchString(text) {
				moved = append(moved, len(lines)-i)
				continue
			}
		}
		wrapper += line
	}
	if len(moved) > 0 && moved[0] == len(moved) {
		moved = nil
	}
	return wrapper, body, moved
}

// mergeDocs undoes divideDoc. It reports whether the body's half had only what divideDoc gave it.
func mergeDocs(wrapper, body []string, moved []int) (doc string, untouched bool) {
	spacer := func(line string) bool { return strings.TrimSpace(line) == "//" }
	governs := func(line string) bool { return governsBody.MatchString(strings.TrimSpace(line)) }
	squeeze := func(line string) string { return strings.Join(strings.Fields(line), "") } // gofmt may have spaced out a copy
	untouched = !slices.ContainsFunc(body, func(line string) bool { return !governs(line) && !spacer(line) })
	body = slices.DeleteFunc(body, func(line string) bool {
		return untouched && spacer(line) || governs(line) && slices.ContainsFunc(wrapper, func(other string) bool { return squeeze(other) == squeeze(line) })
	})
	if !untouched || len(moved) != len(body) {
		return strings.Join(append(wrapper, body...), ""), untouched
	}
	for i, line := range slices.Backward(body) {
		wrapper = slices.Insert(wrapper, min(len(wrapper), max(0, len(wrapper)+1-moved[i])), line)
	}
	return strings.Join(wrapper, ""), true
}
