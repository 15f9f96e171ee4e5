// Package bind holds directives against the types of the code around them, and works out each function's guard.
package bind

import (
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"github.com/sentinel/sentinel/gen/internal/diag"
	"github.com/sentinel/sentinel/gen/internal/emit"
	"github.com/sentinel/sentinel/gen/internal/load"
	"github.com/sentinel/sentinel/gen/internal/source"
)

// A Package is the declarations of some files that are compiled together.
// Function bodies are not checked, so a mistake in one does not stop generation.
type Package struct {
	fset     *token.FileSet
	universe *load.Universe
	path     string
	files    []*ast.File
	words    []string // the names and paths of packages in directives

	types       *types.Package
	info        *types.Info
	errors      []types.Error
	cgo         bool
	imported    map[string]bool // the paths that it imports, or is known to be free to
	conditional map[string]bool // by file, whether only some builds have it

	context, blockError, panicError types.Type
}

// Check type-checks the declarations in files, to guard the marked functions among them.
func Check(fset *token.FileSet, universe *load.Universe, path string, files []*ast.File, marked []*source.Func) (*Package, error) {
	p := &Package{fset: fset, universe: universe, path: path, files: files, cgo: slices.ContainsFunc(files, source.ImportsC)}
	if err := p.importRuntime(); err != nil {
		return nil, err
	}
	for _, fn := range marked {
		p.words = append(p.words, fn.Directive.Qualifiers()...)
	}
	p.info, p.imported, p.conditional = newInfo(), map[string]bool{}, map[string]bool{}
	for _, file := range files {
		for _, spec := range file.Imports {
			p.imported[load.ImportPath(spec)] = true
		}
	}
	config := universe.Config(path, files, p.words)
	config.Error = func(err error) {
		found, _ := errors.AsType[types.Error](err)
		p.errors = append(p.errors, found)
	}
	p.types, _ = config.Check(path, fset, files, p.info) // config.Error has them all
	return p, nil
}

func newInfo() *types.Info {
	return &types.Info{
		Types:      map[ast.Expr]types.TypeAndValue{},
		Defs:       map[*ast.Ident]types.Object{},
		Uses:       map[*ast.Ident]types.Object{},
		Selections: map[*ast.SelectorExpr]*types.Selection{},
		Scopes:     map[ast.Node]*types.Scope{},
	}
}

func (p *Package) importRuntime() error {
	const remedy = "in this module run `go get -tool github.com/sentinel/sentinel/cmd/sentinel-gen`, which brings the runtime too " +
		"(for a clone, add the replace line first), and then `go mod vendor` if it has a vendor folder"
	runtime, err := p.universe.Import(emit.Runtime)
	if err != nil {
		cause, _, _ := strings.Cut(err.Error(), "; to add")
		return fmt.Errorf("generated code needs the runtime, which cannot be imported (%s); %s", strings.Join(strings.Fields(cause), " "), remedy)
	}
	context, err := p.universe.Import("context")
	if err != nil {
		return err
	}
	found := []types.Object{runtime.Scope().Lookup("BlockError"), runtime.Scope().Lookup("PanicError"), runtime.Scope().Lookup(emit.Version)}
	if slices.Contains(found, nil) {
		return fmt.Errorf("this module's %s is not of the same version as sentinel-gen; run the generator as `go tool sentinel-gen`", emit.Runtime)
	}
	p.blockError, p.panicError = types.NewPointer(found[0].Type()), types.NewPointer(found[1].Type())
	p.context = context.Scope().Lookup("Context").Type()
	return nil
}

// A Generated is the text of a source file's generated file.
type Generated struct {
	File *source.File
	Src  []byte
}

// Verify type-checks generated files, so that whatever Bind has overlooked is reported at the directive and not by the compiler.
func (p *Package) Verify(generated []Generated) diag.List {
	var errs diag.List
	var files []*ast.File
	for _, file := range p.files {
		files = append(files, withoutBodies(file))
	}
	guards := map[*ast.FuncDecl]*source.Func{}
	for _, g := range generated {
		file, err := parser.ParseFile(p.fset, g.File.GeneratedPath(), g.Src, parser.SkipObjectResolution)
		if err != nil {
			errs.Addf(g.File.Funcs[0].Directive.Pos, "the guards of this file would not compile: %v", err)
			continue
		}
		files = append(files, file)
		marked := g.File.Funcs
		for _, decl := range file.Decls {
			if guard, ok := decl.(*ast.FuncDecl); ok {
				guards[guard], marked = marked[0], marked[1:]
			}
		}
	}
	words := slices.Clone(p.words)
	for _, file := range files[len(p.files):] {
		for _, spec := range file.Imports {
			words = append(words, load.ImportPath(spec))
		}
	}
	config := p.universe.Config(p.path, files, words)
	config.IgnoreFuncBodies = false
	config.Error = func(err error) {
		found, _ := errors.AsType[types.Error](err)
		if len(guards) == 0 || found.Pos < files[len(p.files)].FileStart {
			return
		}
		for guard, fn := range guards {
			if guard.Pos() <= found.Pos && found.Pos < guard.End() {
				errs.Addf(fn.Directive.Pos, "cannot guard %s: its guard would not compile: %s", fn.Name(), oneLine(found.Msg))
				delete(guards, guard)
			}
		}
	}
	_, _ = config.Check(p.path, p.fset, files, nil) // config.Error has them all
	return errs
}

// withoutBodies returns a copy of file in which every function is an empty loop, which suits any results.
func withoutBodies(file *ast.File) *ast.File {
	bare := *file
	bare.Decls = slices.Clone(file.Decls)
	for i, decl := range bare.Decls {
		if fn, ok := decl.(*ast.FuncDecl); ok && fn.Body != nil {
			short := *fn
			short.Body = &ast.BlockStmt{Lbrace: fn.Body.Lbrace, List: []ast.Stmt{&ast.ForStmt{Body: new(ast.BlockStmt)}}, Rbrace: fn.Body.Rbrace}
			bare.Decls[i] = &short
		}
	}
	return &bare
}

func oneLine(message string) string { return strings.Join(strings.Fields(message), " ") }

// broken returns why a type is unusable, or nothing. With cgo, C's types are unknown here and that is no fault.
func (p *Package) broken(typ types.Type) string {
	if p.cgo || !strings.Contains(types.TypeString(typ, nil), "invalid type") {
		return ""
	}
	for _, err := range p.errors {
		if strings.HasPrefix(err.Msg, "could not import") {
			return oneLine(err.Msg)
		}
	}
	return "a type in it does not compile; go vet will say why"
}

// show prints a type as the package's own code would.
func (p *Package) show(typ types.Type) string {
	return types.TypeString(typ, func(other *types.Package) string {
		if other == p.types {
			return ""
		}
		return other.Name()
	})
}

// named reports whether typ is path.name, or an instance of it.
func named(typ types.Type, path, name string) bool {
	n, ok := types.Unalias(typ).(*types.Named)
	return ok && n.Obj().Name() == name && n.Obj().Pkg() != nil && n.Obj().Pkg().Path() == path
}

// pointerTo reports whether typ is *path.name.
func pointerTo(typ types.Type, path, name string) bool {
	pointer, ok := types.Unalias(typ).(*types.Pointer)
	return ok && named(pointer.Elem(), path, name)
}

func isTypeParam(typ types.Type) bool {
	_, ok := types.Unalias(typ).(*types.TypeParam)
	return ok
}

func nilable(typ types.Type) bool {
	return valid(typ) && types.AssignableTo(types.Typ[types.UntypedNil], typ) && !isTypeParam(typ)
}

func valid(typ types.Type) bool { return typ.Underlying() != types.Typ[types.Invalid] }

// implements is types.Implements, but for holding that an unknown type implements nothing.
func implements(typ, iface types.Type) bool {
	if pointer, ok := typ.Underlying().(*types.Pointer); !valid(typ) || ok && !valid(pointer.Elem()) {
		return false
	}
	want := iface.Underlying().(*types.Interface)
	for method := range want.Methods() {
		if found, _, _ := types.LookupFieldOrMethod(typ, false, method.Pkg(), method.Name()); found == nil {
			return false
		}
	}
	return types.Implements(typ, want)
}

var errorType = types.Universe.Lookup("error").Type()
