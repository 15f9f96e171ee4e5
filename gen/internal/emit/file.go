// Package emit writes the file that holds a source file's guards.
package emit

import (
	"bytes"
	"go/ast"
	"go/build/constraint"
	"go/parser"
	"go/token"
	"go/types"
	"path"
	"slices"
	"strconv"

	"github.com/dave/dst/decorator"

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
	w := &writer{imports: f.nameImports()}
	w.line("%s\n", source.Header)
	if f.Constraint != nil {
		w.line("//go:build %s\n", f.Constraint)
	}
	w.line("package %s\n", f.Package)
	if slices.ContainsFunc(f.Guards, func(g *Guard) bool { return g.Cgo }) {
		w.line("import \"C\"\n")
	}
	w.line("// If this line does not compile, the runtime is older than the sentinel-gen that wrote it.")
	w.line("const _ = %s", w.runtime(Version))
	for _, g := range f.Guards {
		w.function(g)
	}

	fset := token.NewFileSet()
	parsed, err := parser.ParseFile(fset, "", w.buf.Bytes(), parser.ParseComments|parser.SkipObjectResolution)
	if err != nil {
		return nil, err
	}
	// dst marks each qualified name with its package, and then writes the imports that are used.
	const self = "."
	file, err := decorator.NewDecoratorWithImports(fset, self, w.imports).DecorateFile(parsed)
	if err != nil {
		return nil, err
	}
	restorer := decorator.NewRestorerWithImports(self, w.imports).FileRestorer()
	for importPath, name := range w.imports.names {
		if name != path.Base(importPath) || name != w.imports.declared[importPath] {
			restorer.Alias[importPath] = name
		}
	}
	var out bytes.Buffer
	err = restorer.Fprint(&out, file)
	return out.Bytes(), err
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

// ResolveIdent tells dst which package a name belongs to.
func (im imports) ResolveIdent(_ *ast.File, parent ast.Node, field string, _ *ast.Ident) (string, error) {
	if selector, ok := parent.(*ast.SelectorExpr); ok && field == "Sel" {
		if id, ok := selector.X.(*ast.Ident); ok {
			return im.paths[id.Name], nil
		}
	}
	return "", nil
}

// ResolvePackage tells dst a package's name.
func (im imports) ResolvePackage(importPath string) (string, error) {
	return im.declared[importPath], nil
}
