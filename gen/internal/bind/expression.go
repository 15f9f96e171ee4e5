package bind

import (
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/scanner"
	"go/token"
	"go/types"
	"slices"
	"strconv"
	"strings"

	"github.com/sentinel/sentinel/gen/internal/diag"
	"github.com/sentinel/sentinel/gen/internal/directive"
	"github.com/sentinel/sentinel/gen/internal/emit"
	"github.com/sentinel/sentinel/gen/internal/load"
)

// An expression is type-checked source: a value from a directive, or the file around a signature.
type expression struct {
	*binder
	ast  ast.Expr
	info *types.Info
	src  []byte
	base token.Pos      // of src[0]
	pos  token.Position // where its faults are reported

	bound map[ast.Expr]emit.Code // parts that a variable now holds
	steps []emit.Step
}

func (e *expression) typ() types.Type { return e.info.TypeOf(e.ast) }

// parse reads a value, and brings the packages that it names into the file's scope.
func (b *binder) parse(key string, v directive.Value) *expression {
	// An import path is no Go expression, so a name stands in for it.
	src := directive.Qualified.ReplaceAllStringFunc(v.Text, func(match string) string {
		dot := strings.LastIndexByte(match, '.')
		path := match[:dot]
		if !strings.Contains(path, "/") || b.universe.Name(path) == "" {
			return match
		}
		scope := b.info.Scopes[b.fn.File.Out.AST]
		name := "_import" + strconv.Itoa(scope.Len())
		b.bringIn(name, path, key, v)
		return name + match[dot:]
	})
	if first, _, isPath := strings.Cut(strings.TrimPrefix(src, "*"), "/"); isPath && key != "params" && key != "weight" && !strings.Contains(first, "_import") {
		b.errs.Addf(v.Pos, "%s %s is not found; want importpath.Name, in a module that go.mod requires", key, v.Text)
		return nil
	}
	tree, err := parser.ParseExprFrom(b.fset, "", src, parser.SkipObjectResolution)
	if list, ok := errors.AsType[scanner.ErrorList](err); ok {
		b.errs.Addf(v.Pos, "%s: %q is not a Go expression: %s", key, v.Text, list[0].Msg)
		return nil
	}
	for n := range ast.Preorder(tree) {
		if selector, ok := n.(*ast.SelectorExpr); ok {
			if id, ok := selector.X.(*ast.Ident); ok {
				b.findPackage(id.Name, selector.Sel.Name, key, v)
			}
		}
	}
	return &expression{binder: b, ast: tree, src: []byte(src), base: token.Pos(b.fset.File(tree.Pos()).Base()), pos: v.Pos}
}

// findPackage looks for a package that the file does not have by that name: among its other imports,
// then the package's, then by import path.
func (b *binder) findPackage(name, member, key string, v directive.Value) {
	file := b.fn.File.Out.AST
	if _, obj := b.info.Scopes[file].LookupParent(name, token.NoPos); obj != nil || !token.IsExported(member) {
		return
	}
	if b.info.Scopes[b.fn.Wrapper.Type].Lookup(name) != nil && (key == "params" || key == "weight") {
		return
	}
	for _, files := range [][]*ast.File{{file}, b.files} {
		var paths []string
		for _, f := range files {
			for _, spec := range f.Imports {
				if path := load.ImportPath(spec); b.universe.Name(path) == name || spec.Name != nil && spec.Name.Name == name {
					paths = append(paths, path)
				}
			}
		}
		slices.Sort(paths)
		if paths = slices.Compact(paths); len(paths) > 1 {
			b.errs.Addf(v.Pos, "%s: %s could be %s; write the import path in its place", key, name, strings.Join(paths, " or "))
		}
		if len(paths) > 0 {
			b.bringIn(name, paths[0], key, v)
			return
		}
	}
	if b.universe.Name(name) != "" {
		b.bringIn(name, name, key, v)
	}
}

func (b *binder) bringIn(name, path, key string, v directive.Value) {
	pkg, err := b.types, error(nil)
	if path != b.path {
		pkg, err = b.universe.Import(path)
	}
	if err != nil {
		b.errs.Addf(v.Pos, "%s: %s", key, oneLine(err.Error()))
		return
	}
	b.info.Scopes[b.fn.File.Out.AST].Insert(types.NewPkgName(token.NoPos, b.types, name, pkg))
}

// check type-checks the expression as if it stood at the top of the body, or else outside the function.
func (e *expression) check(inBody bool) error {
	at := e.fn.File.Out.AST.Package
	if inBody {
		at = e.fn.Wrapper.Body.Lbrace
	}
	e.info = newInfo()
	err := types.CheckExpr(e.fset, e.types, at, e.ast, e.info)
	if found, ok := errors.AsType[types.Error](err); ok {
		return errors.New(oneLine(found.Msg) + e.suggest(found.Pos, at))
	}
	if err == nil && (e.typ() == nil || e.broken(e.typ()) != "") {
		return fmt.Errorf("its type is unknown: %s", e.broken(types.Typ[types.Invalid]))
	}
	return err
}

// checkOutside checks a value that names something in a package, which a parameter's name must not hide.
func (e *expression) checkOutside() error {
	err := e.check(false)
	if _, lone := e.ast.(*ast.Ident); err != nil && !lone && e.check(true) == nil { // it uses the receiver or a type parameter
		return nil
	}
	return err
}

// suggest returns a hint for the undefined name at pos.
func (e *expression) suggest(pos, at token.Pos) string {
	for n := range ast.Preorder(e.ast) {
		switch n := n.(type) {
		case *ast.SelectorExpr:
			id, _ := n.X.(*ast.Ident)
			pkg, _ := e.info.Uses[id].(*types.PkgName)
			switch {
			case n.Sel.Pos() == pos && pkg != nil:
				return diag.Suggest(n.Sel.Name, pkg.Imported().Scope().Names())
			case n.Sel.Pos() == pos:
				return diag.Suggest(n.Sel.Name, members(e.info.TypeOf(n.X)))
			case id != nil && id.Pos() == pos && e.info.Uses[id] == nil:
				if hint := diag.Suggest(id.Name, e.visible(at)); hint != "" {
					return hint
				}
				return "; if it is a package that no file here imports, write its import path"
			}
		case *ast.Ident:
			if n.Pos() == pos && e.info.Uses[n] == nil {
				return diag.Suggest(n.Name, e.visible(at))
			}
		}
	}
	return ""
}

func (b *binder) visible(at token.Pos) []string {
	var names []string
	for scope := b.types.Scope().Innermost(at); scope != nil && scope != types.Universe; scope = scope.Parent() {
		names = append(names, scope.Names()...)
	}
	return names
}

// members returns the names of a type's methods and own fields.
func members(typ types.Type) []string {
	if typ == nil {
		return nil
	}
	if pointer, ok := types.Unalias(typ).(*types.Pointer); ok {
		typ = pointer.Elem()
	}
	var names []string
	if fields, ok := typ.Underlying().(*types.Struct); ok {
		for field := range fields.Fields() {
			names = append(names, field.Name())
		}
	}
	if !types.IsInterface(typ) {
		typ = types.NewPointer(typ)
	}
	for method := range types.NewMethodSet(typ).Methods() {
		names = append(names, method.Obj().Name())
	}
	return names
}

// cNumbers are the C types that cgo knows without a preamble.
var cNumbers = strings.Fields("char schar uchar short ushort int uint long ulong longlong ulonglong float double size_t")

// code returns a part of the source, with its packages and parameters marked.
func (e *expression) code(node ast.Expr) emit.Code {
	var code emit.Code
	next := node.Pos()
	put := func(from, to token.Pos, with emit.Code) {
		if from > next {
			code = append(code, emit.Text(string(e.src[next-e.base:from-e.base]))...)
		}
		code, next = append(code, with...), to
	}
	var visit func(n ast.Node) bool
	visit = func(n ast.Node) bool {
		if part, ok := n.(ast.Expr); ok && e.bound[part] != nil {
			put(n.Pos(), n.End(), e.bound[part])
			return false
		}
		switch n := n.(type) {
		case *ast.SelectorExpr:
			id, _ := n.X.(*ast.Ident)
			switch pkg, _ := e.info.Uses[id].(*types.PkgName); {
			case pkg == nil:
				ast.Inspect(n.X, visit)
			case pkg.Imported().Path() == "C":
				if e.g.Cgo = true; !slices.Contains(cNumbers, n.Sel.Name) {
					e.errs.Addf(e.pos, "C.%s is known only under this file's preamble; give it a Go name, as in `type name = C.%[1]s`, and use that", n.Sel.Name)
				}
			case pkg.Imported() == e.types:
				put(n.Pos(), n.Sel.Pos(), nil)
			default:
				put(id.Pos(), id.End(), e.qualifier(pkg.Imported(), e.pos))
			}
			return false
		case *ast.Ident:
			switch obj := e.info.Uses[n]; {
			case obj == nil || obj.Pkg() == nil:
			case obj.Pkg() != e.types && obj.Parent() == obj.Pkg().Scope(): // from a dot import
				put(n.Pos(), n.End(), emit.Join(e.qualifier(obj.Pkg(), e.pos), emit.Text("."+n.Name)))
			case obj == types.Object(e.sig.Recv()) || holds(e.sig.Params(), obj):
				put(n.Pos(), n.End(), emit.Parameter(n.Name))
			case holds(e.sig.Results(), obj):
				e.errs.Addf(e.pos, "%s is a result, which has no value before the call; use the parameters", n.Name)
			}
		}
		return true
	}
	ast.Inspect(node, visit)
	put(node.End(), node.End(), nil)
	return code
}

func holds(tuple *types.Tuple, obj types.Object) bool {
	v, _ := obj.(*types.Var)
	return slices.Contains(slices.Collect(tuple.Variables()), v)
}

// qualifier marks a package for the generated file to import, if Go lets it.
func (b *binder) qualifier(pkg *types.Package, pos token.Position) emit.Code {
	path, own := pkg.Path(), strings.TrimSuffix(b.path, "_test")
	if !b.imported[path] {
		switch i := strings.LastIndex("/"+path+"/", "/internal/"); {
		case i >= 0 && (i == 0 || !strings.HasPrefix(own+"/", path[:i])):
			b.errs.Addf(pos, "%s is internal, so this package may not import it", path)
		case pkg.Name() == "main":
			b.errs.Addf(pos, "%s is a program, so this package may not import it", path)
		case b.universe.Reaches(path, b.path):
			b.errs.Addf(pos, "%s imports this package, so using it here would make an import cycle", path)
		default:
			b.imported[path] = true
		}
	}
	return emit.Qualifier(path, pkg.Name())
}
