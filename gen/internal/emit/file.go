// Package emit writes the file that holds a source file's guards.
package emit

import (
	"bytes"
	"fmt"
	"go/ast"
	"go/build/constraint"
	"go/format"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"path"
	"slices"
	"strconv"

	"github.com/dave/dst"
	"github.com/dave/dst/decorator"
	"github.com/dave/dst/decorator/resolver/simple"

	"github.com/sentinel/sentinel/gen/internal/source"
)

// Runtime is the import path of package sentinel.
const Runtime = "github.com/sentinel/sentinel/runtime"

// Version is the constant that a runtime declares if it can run the code written here.
const Version = "GeneratedV1"

// Imports are the packages that a guard may use on its own account.
var Imports = []string{Runtime, "context", "errors", "time", "reflect", "runtime/debug"}

// A File is a generated file.
type File struct {
	Package    string
	Constraint constraint.Expr
	TopLevel   map[string]bool // the package's own names
	Guards     []*Guard
}

// Bytes returns the file's text, formatted.
func (f *File) Bytes() ([]byte, error) {
	clause := "package " + f.Package + "\n"
	w := &writer{imports: f.nameImports(), topLevel: f.TopLevel}
	w.line("%s", clause)
	w.line("// If this line does not compile, the runtime is older than the sentinel-gen that wrote it.")
	w.line("const _ = %s", w.runtime(Version))
	for _, g := range f.Guards {
		w.function(g)
	}
	fset := token.NewFileSet()
	guards, err := parser.ParseFile(fset, "", w.buf.Bytes(), parser.ParseComments|parser.SkipObjectResolution)
	if err != nil {
		return nil, err
	}
	var body bytes.Buffer
	if err := format.Node(&body, fset, guards); err != nil {
		return nil, err
	}

	out := bytes.NewBufferString(source.Header + "\n\n")
	if f.Constraint != nil {
		fmt.Fprintf(out, "//go:build %s\n\n", f.Constraint)
	}
	if err := f.writeHead(out, w.imports, guards); err != nil {
		return nil, err
	}
	out.Write(body.Bytes()[len(clause):])
	return out.Bytes(), nil
}

// writeHead has dst write the package clause, and the imports for the qualified names in guards.
// The guards themselves do not go through dst, which would take a third of a run.
func (f *File) writeHead(out io.Writer, im imports, guards *ast.File) error {
	head := &dst.File{Name: dst.NewIdent(f.Package)}
	if slices.ContainsFunc(f.Guards, func(g *Guard) bool { return g.Cgo }) {
		c := &dst.GenDecl{Tok: token.IMPORT, Specs: []dst.Spec{&dst.ImportSpec{Path: &dst.BasicLit{Kind: token.STRING, Value: `"C"`}}}}
		head.Decls = append(head.Decls, c)
	}
	restorer := decorator.NewRestorerWithImports(".", simple.New(im.declared)).FileRestorer()
	uses, seen := &dst.ValueSpec{Names: []*dst.Ident{dst.NewIdent("_")}}, map[string]bool{}
	for n := range ast.Preorder(guards) {
		if selector, ok := n.(*ast.SelectorExpr); ok {
			if id, ok := selector.X.(*ast.Ident); ok && im.paths[id.Name] != "" && !seen[id.Name] {
				importPath := im.paths[id.Name]
				seen[id.Name], uses.Values = true, append(uses.Values, &dst.Ident{Path: importPath, Name: selector.Sel.Name})
				if id.Name != path.Base(importPath) || id.Name != im.declared[importPath] {
					restorer.Alias[importPath] = id.Name
				}
			}
		}
	}
	head.Decls = append(head.Decls, &dst.GenDecl{Tok: token.VAR, Specs: []dst.Spec{uses}})
	file, err := restorer.RestoreFile(head)
	if err != nil {
		return err
	}
	file.Decls = file.Decls[:len(file.Decls)-1] // the uses have done their work
	return format.Node(out, restorer.Fset, file)
}

// imports are the packages that a file may use. No variable in it has the name of one.
type imports struct {
	names, declared map[string]string // by path: in this file, and in the package's own clause
	paths           map[string]string // by name in this file
}

func (f *File) nameImports() imports {
	taken := map[string]bool{}
	var wanted []piece
	for _, g := range f.Guards {
		for _, code := range g.codes() {
			code.addFree(taken)
			for _, p := range code {
				if p.kind == qualifier {
					wanted = append(wanted, p)
				}
			}
		}
		for _, name := range g.TypeNames {
			taken[name] = true
		}
	}
	im := imports{map[string]string{}, map[string]string{}, map[string]string{}}
	add := func(importPath, declared string) {
		if im.names[importPath] != "" {
			return
		}
		name := declared
		for n := 2; taken[name] || f.TopLevel[name] || im.paths[name] != "" || types.Universe.Lookup(name) != nil; n++ {
			name = declared + strconv.Itoa(n)
		}
		im.names[importPath], im.declared[importPath], im.paths[name] = name, declared, importPath
	}
	add(Runtime, "sentinel")
	for _, p := range wanted {
		add(p.path, p.text)
	}
	for _, importPath := range Imports {
		add(importPath, path.Base(importPath))
	}
	return im
}

// reserved returns the names that a guard's variables must leave alone.
func (im imports) reserved(g *Guard) map[string]bool {
	names := map[string]bool{"nil": true, "true": true, "false": true, "error": true, "bool": true, "new": true, "recover": true}
	for name := range im.paths {
		names[name] = true
	}
	for _, name := range g.TypeNames {
		names[name] = true
	}
	for _, code := range g.codes() {
		code.addFree(names)
	}
	return names
}
