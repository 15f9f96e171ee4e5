package source

import (
	"go/ast"
	"go/token"
	"strings"

	"github.com/sentinel/sentinel/gen/internal/diag"
	"github.com/sentinel/sentinel/gen/internal/directive"
)

// A Func is a marked function, or a wrapper whose directive has been deleted.
type Func struct {
	File      *File
	Decl      *ast.FuncDecl        // in File.AST
	Directive *directive.Directive // nil if it has none

	// Split sets these.
	Wrapper             *ast.FuncDecl // in File.Out.AST
	Guard, Body, Handle string        // the names of the guard, the body's half and the resource's variable

	model                   *ast.FuncDecl // the half whose signature holds
	wrapperPrint, bodyPrint string
	pair                    *pair // nil if it has not been split
	marker                  marker
}

// Name returns Func or Type.Method.
func (fn *Func) Name() string {
	if receiver := fn.receiver(); receiver != "" {
		return receiver + "." + fn.Decl.Name.Name
	}
	return fn.Decl.Name.Name
}

func (fn *Func) receiver() string { return receiverType(fn.model) }

// Resource returns the resource's name.
func (fn *Func) Resource() string {
	if fn.Directive.Name != "" {
		return fn.Directive.Name
	}
	return fn.File.AST.Name.Name + "." + fn.Name()
}

// Pos returns where the function's name stands.
func (fn *Func) Pos() token.Position { return fn.File.Position(fn.Decl.Name.Pos()) }

// Statements returns the body that a person wrote.
func (fn *Func) Statements() *ast.BlockStmt {
	if fn.pair != nil {
		return fn.pair.body.Body
	}
	return fn.Decl.Body
}

// receiverType returns the T of a method on T, *T or T[K].
func receiverType(decl *ast.FuncDecl) (name string) {
	if decl.Recv.NumFields() > 0 {
		ast.Inspect(decl.Recv.List[0].Type, func(n ast.Node) bool {
			if id, ok := n.(*ast.Ident); ok && name == "" {
				name = id.Name
			}
			return name == ""
		})
	}
	return name
}

func funcDecls(file *ast.File) []*ast.FuncDecl {
	var decls []*ast.FuncDecl
	for _, decl := range file.Decls {
		if fn, ok := decl.(*ast.FuncDecl); ok {
			decls = append(decls, fn)
		}
	}
	return decls
}

// Directives returns the file's marked functions, and the mistakes in and around their directives.
func (f *File) Directives() ([]*Func, diag.List) {
	documents := map[*ast.CommentGroup]*ast.FuncDecl{}
	for _, decl := range funcDecls(f.AST) {
		documents[decl.Doc] = decl
	}
	var funcs []*Func
	var errs diag.List
	for _, group := range f.AST.Comments {
		decl := documents[group]
		var lines []directive.Value
		var strays diag.List
		for _, c := range group.List {
			switch pos := f.Position(c.Pos()); {
			case directive.Is(c.Text) && decl != nil:
				lines = append(lines, directive.Value{Text: c.Text, Pos: pos})
			case directive.Is(c.Text):
				errs.Addf(pos, "this directive is on no function, so it guards nothing; put it in the comment directly above a func declaration, with no blank line between")
			case directive.NearMiss(c.Text, decl != nil):
				errs.Addf(pos, "this looks like a directive but is not one, so it guards nothing; write exactly %s, then a space, at the start of a line", directive.Prefix)
			case decl != nil && directive.StrayKeys(c.Text):
				strays.Warnf(pos, "these keys have no effect, as a directive ends with its line; start this line with %s too", directive.Prefix)
			}
		}
		if len(lines) > 0 {
			d, mistakes := directive.Parse(lines)
			errs = append(append(errs, strays...), mistakes...)
			funcs = append(funcs, &Func{File: f, Decl: decl, Directive: d, model: decl})
		}
	}
	return funcs, errs
}

// wrappable reports whether the function can be split, and records why not.
func (p *Package) wrappable(fn *Func, twice bool) bool {
	f, decl := fn.File, fn.Decl
	var reason string
	switch name := decl.Name.Name; {
	case decl.Body == nil:
		reason = "it has no body; mark a Go function that calls it"
	case name == "_":
		reason = "nothing can call it"
	case decl.Recv != nil && decl.Recv.NumFields() != 1:
		reason = "a method needs exactly one receiver"
	case name == "init" && decl.Recv == nil:
		reason = "init has no caller to refuse; move its work to a function and mark that"
	case strings.HasPrefix(name, "Example") && decl.Recv == nil && decl.Type.Params.NumFields()+decl.Type.Results.NumFields() == 0 && f.IsTest():
		reason = "go test reads an example's output from its own body"
	case ast.IsGenerated(f.AST):
		reason = "another tool generates this file and would undo the rewrite; mark a function of your own that calls it"
	case twice:
		reason = "it is declared twice"
	default:
		return true
	}
	p.errs.Addf(fn.Directive.Pos, "cannot guard %s: %s", fn.Name(), reason)
	return false
}
