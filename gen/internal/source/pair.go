package source

import (
	"go/ast"
	"go/token"
	"regexp"
	"slices"
	"sort"
	"strconv"
	"strings"
)

const markerPrefix = "// written by sentinel-gen; edit "

// A marker is the comment in a wrapper. It links the halves, and notes what Join needs to restore every byte.
type marker struct {
	body    string
	oneLine bool  // the body stood on one line, until gofmt found the longer name too long for that
	moved   []int // how many lines above the function its moved directives stood; nil: directly above
}

var markerSyntax = regexp.MustCompile(`^` + markerPrefix + `([\pL\pN_]+)( \(was one line\))?(?: \(directives were at((?: -\d{1,6})+)\))?\s*$`)

func (m marker) String() string {
	text := markerPrefix + m.body
	if m.oneLine {
		text += " (was one line)"
	}
	if m.moved != nil {
		text += " (directives were at"
		for _, n := range m.moved {
			text += " -" + strconv.Itoa(n)
		}
		text += ")"
	}
	return text
}

func parseMarker(comment string) (marker, bool) {
	match := markerSyntax.FindStringSubmatch(comment)
	if match == nil {
		return marker{}, false
	}
	m := marker{body: match[1], oneLine: match[2] != ""}
	for _, field := range strings.Fields(match[3]) {
		n, _ := strconv.Atoi(field) // the pattern has checked it
		m.moved = append(m.moved, -n)
	}
	return m, true
}

// A pair is what an earlier run made of a function.
type pair struct {
	body   *ast.FuncDecl
	guard  *ast.Ident // in the wrapper's call
	args   []string
	inStep bool // the halves have one signature
}

// comments returns the comments between two positions.
func (t Text) comments(from, to token.Pos) []*ast.Comment {
	groups := t.AST.Comments
	var found []*ast.Comment
	for i := sort.Search(len(groups), func(i int) bool { return groups[i].Pos() > from }); i < len(groups) && groups[i].Pos() < to; i++ {
		found = append(found, groups[i].List...)
	}
	return found
}

// forwarding returns the guard that a body calls and the arguments, if it does nothing else.
func forwarding(body *ast.BlockStmt) (guard *ast.Ident, args []string) {
	if len(body.List) != 1 {
		return nil, nil
	}
	var call *ast.CallExpr
	switch stmt := body.List[0].(type) {
	case *ast.ExprStmt:
		call, _ = stmt.X.(*ast.CallExpr)
	case *ast.ReturnStmt:
		if len(stmt.Results) == 1 {
			call, _ = stmt.Results[0].(*ast.CallExpr)
		}
	}
	if call == nil {
		return nil, nil
	}
	callee, operands := call.Fun, call.Args
	switch index := callee.(type) {
	case *ast.IndexExpr:
		callee, operands = index.X, append([]ast.Expr{index.Index}, operands...)
	case *ast.IndexListExpr:
		callee, operands = index.X, slices.Concat(index.Indices, operands)
	}
	if selector, ok := callee.(*ast.SelectorExpr); ok {
		callee, operands = selector.Sel, append([]ast.Expr{selector.X}, operands...)
	}
	for _, operand := range operands {
		id, ok := operand.(*ast.Ident)
		if !ok {
			return nil, nil
		}
		args = append(args, id.Name)
	}
	if id, ok := callee.(*ast.Ident); ok && strings.HasPrefix(id.Name, guardPrefix) {
		return id, args
	}
	return nil, nil
}

// renameBody gives the body's half a name, and the wrapper's signature if that was edited.
func (fn *Func) renameBody(name string) {
	switch f, body := fn.File, fn.pair.body; {
	case !fn.pair.inStep && fn.model == fn.Decl:
		f.replace(f.Offset(body.Pos()), f.Offset(body.Body.Lbrace), f.signature(fn.Decl, name, f.unfilled(fn.Decl, body)))
	case name != body.Name.Name:
		f.replace(f.Offset(body.Name.Pos()), f.Offset(body.Name.End()), name)
	}
}
