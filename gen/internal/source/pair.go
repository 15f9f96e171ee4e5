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

// findFuncs sets f.Funcs to the marked functions and the wrappers, each wrapper linked to its body's half.
func (p *Package) findFuncs(f *File, marked []*Func, byHand map[scoped]bool) {
	byDecl := map[*ast.FuncDecl]*Func{}
	for _, fn := range marked {
		byDecl[fn.Decl] = fn
	}
	unclaimed, count := map[string][]*ast.FuncDecl{}, map[scoped]int{}
	for _, decl := range funcDecls(f.AST) {
		count[scoped{receiverType(decl), decl.Name.Name}]++
		if decl.Body != nil {
			unclaimed[decl.Name.Name] = append(unclaimed[decl.Name.Name], decl)
		}
	}
	for _, decl := range funcDecls(f.AST) {
		fn := byDecl[decl]
		if fn == nil {
			fn = &Func{File: f, Decl: decl, model: decl}
		}
		if decl.Body != nil && !p.link(fn, unclaimed, byHand) {
			continue
		}
		if fn.pair != nil && byDecl[fn.pair.body] != nil {
			p.errs.Addf(byDecl[fn.pair.body].Directive.Pos, "%s is the body of %s; move this directive to %[2]s", fn.pair.body.Name.Name, fn.Name())
		}
		twice := count[scoped{receiverType(decl), decl.Name.Name}] > 1
		if fn.Directive != nil && p.wrappable(fn, twice) || fn.Directive == nil && fn.pair != nil {
			f.Funcs = append(f.Funcs, fn)
		}
	}
}

// link sets fn.pair if fn is a wrapper. It reports false for a wrapper that it cannot make sense of.
func (p *Package) link(fn *Func, unclaimed map[string][]*ast.FuncDecl, byHand map[scoped]bool) bool {
	f, decl := fn.File, fn.Decl
	guard, args := forwarding(decl.Body)
	comments := f.comments(decl.Body.Lbrace, decl.Body.Rbrace)
	generated := guard != nil && !byHand[scoped{receiverType(decl), guard.Name}]
	clean := len(comments) == 0
	if i := slices.IndexFunc(comments, func(c *ast.Comment) bool { return strings.HasPrefix(c.Text, markerPrefix) }); i >= 0 {
		fn.marker, clean = parseMarker(comments[i].Text)
		if clean = clean && len(comments) == 1; fn.marker.body == "" {
			fn.marker.body = bodyPrefix + title(decl.Name.Name)
		}
	} else if generated && len(unclaimed[bodyFor(guard.Name)]) > 0 {
		fn.marker.body = bodyFor(guard.Name) // someone has deleted the comment
	} else if call := p.guardCall(decl, unclaimed, byHand); call != "" {
		fn.marker.body, clean = bodyFor(call), false
	} else {
		return true
	}
	if guard == nil || !clean {
		p.typedInWrapper(fn)
		return false
	}
	body := claim(unclaimed, fn.marker.body, decl)
	if body == nil { // both halves renamed by hand
		body = claim(unclaimed, bodyPrefix+title(decl.Name.Name), decl)
	}
	if body == nil {
		p.errs.Addf(fn.Pos(), "%s is a wrapper, and its body, %s, is not in this file; move it back, or if you renamed it, put the new name in the wrapper's comment, or delete the wrapper too",
			fn.Name(), fn.marker.body)
		return false
	}
	fn.pair = &pair{body: body, guard: guard, args: args}
	return p.chooseModel(fn)
}

// chooseModel finds which half's signature holds: the one that was edited, as the generated file shows.
func (p *Package) chooseModel(fn *Func) bool {
	f, wrapper, body := fn.File, fn.Decl, fn.pair.body
	wrapperKept := p.recorded[f.print(wrapper, fn.pair.guard.Name, slotNames(wrapper))]
	bodyKept := p.recorded[f.print(body, fn.pair.guard.Name, slotNames(body))]
	fn.pair.inStep = f.inStep(wrapper, body)
	switch {
	case wrapperKept && bodyKept && fn.pair.inStep && !slices.Equal(fn.pair.args, slotNames(wrapper)):
		p.typedInWrapper(fn)
		return false
	case fn.pair.inStep, bodyKept && !wrapperKept:
	case wrapperKept && !bodyKept:
		fn.model = body
	default:
		p.errs.Addf(fn.Pos(), "the signatures of %s and %s (line %d) differ, and the generated file does not show which one is meant; make them the same",
			fn.Name(), body.Name.Name, f.line(body.Pos()))
		return false
	}
	return true
}

// renameBody gives the body's half a name, and the wrapper's signature if that was edited.
func (fn *Func) renameBody(name string) {
	switch f, body := fn.File, fn.pair.body; {
	case !fn.pair.inStep && fn.model == fn.Decl:
		f.replace(f.Offset(body.Pos()), f.Offset(body.Body.Lbrace), f.signature(fn.Decl, name, unfilled(fn.Decl, body)))
	case name != body.Name.Name:
		f.replace(f.Offset(body.Name.Pos()), f.Offset(body.Name.End()), name)
	}
}

// guardCall returns the name of decl's own guard, if it mentions that amid other code.
func (p *Package) guardCall(decl *ast.FuncDecl, unclaimed map[string][]*ast.FuncDecl, byHand map[scoped]bool) (name string) {
	guard := guardPrefix + title(decl.Name.Name)
	if len(unclaimed[bodyFor(guard)]) == 0 || byHand[scoped{receiverType(decl), guard}] || len(p.Generated) == 0 {
		return ""
	}
	for n := range ast.Preorder(decl.Body) {
		if id, ok := n.(*ast.Ident); ok && id.Name == guard {
			return guard
		}
	}
	return ""
}

func (p *Package) typedInWrapper(fn *Func) {
	p.errs.Addf(fn.Pos(), "%s is a wrapper that sentinel-gen writes, and it has been edited; move your code and comments to %s, and leave only the call as it was",
		fn.Name(), fn.marker.body)
}

// claim takes the function of that name that best fits a wrapper: one of the same type, and below it.
func claim(unclaimed map[string][]*ast.FuncDecl, name string, wrapper *ast.FuncDecl) *ast.FuncDecl {
	decls := unclaimed[name]
	sameType := func(d *ast.FuncDecl) bool { return d != wrapper && receiverType(d) == receiverType(wrapper) }
	i := slices.IndexFunc(decls, func(d *ast.FuncDecl) bool { return sameType(d) && d.Pos() > wrapper.Pos() })
	if i < 0 {
		i = slices.IndexFunc(decls, sameType)
	}
	if i < 0 && len(decls) == 1 && decls[0] != wrapper { // the receiver's type was edited in one half
		i = 0
	}
	if i < 0 {
		return nil
	}
	body := decls[i]
	unclaimed[name] = slices.Delete(decls, i, i+1)
	return body
}
