package bind

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"github.com/sentinel/sentinel/gen/internal/emit"
	"github.com/sentinel/sentinel/gen/internal/source"
)

// SignatureFault returns why a function's signature does not compile, or nothing.
func (p *Package) SignatureFault(fn *source.Func) string {
	decl := fn.Wrapper
	for _, err := range p.errors {
		if decl.Pos() <= err.Pos && err.Pos < decl.Body.Lbrace {
			return oneLine(err.Msg)
		}
	}
	if self, ok := p.info.Defs[decl.Name].(*types.Func); ok {
		return p.broken(self.Signature())
	}
	return ""
}

// signature gives the guard the wrapper's signature. It reports false if that does not compile.
func (b *binder) signature() bool {
	decl, g := b.fn.Wrapper, b.g
	if why := b.SignatureFault(b.fn); why != "" {
		b.errs.Addf(b.fn.Pos(), "cannot guard %s until its signature compiles: %s", b.fn.Name(), why)
		return false
	}
	if b.self, _ = b.info.Defs[decl.Name].(*types.Func); b.self == nil {
		b.refuse("it is declared twice")
		return false
	}
	b.sig = b.self.Signature()
	text := &expression{binder: b, info: b.info, src: b.fn.File.Out.Src, base: b.fn.File.Out.AST.FileStart, pos: b.d.Pos}
	if decl.Recv != nil {
		g.Receiver = &text.fields(decl.Recv)[0]
	}
	g.TypeParams, g.Params, g.Variadic = text.fields(decl.Type.TypeParams), text.fields(decl.Type.Params), b.sig.Variadic()
	for _, list := range []*types.TypeParamList{b.sig.TypeParams(), b.sig.RecvTypeParams()} {
		for param := range list.TypeParams() {
			g.TypeNames = append(g.TypeNames, param.Obj().Name())
		}
	}
	b.outcome = typesOf(b.sig.Results())
	for i, f := range text.fields(decl.Type.Results) {
		g.Results = append(g.Results, b.result(b.outcome[i], f.Type))
	}
	if len(b.outcome) == 1 && named(b.outcome[0], "iter", "Seq2") {
		if args := slices.Collect(types.Unalias(b.outcome[0]).(*types.Named).TypeArgs().Types()); types.Identical(args[1], errorType) {
			code := b.typeCode(args[0])
			if written, ok := decl.Type.Results.List[0].Type.(*ast.IndexListExpr); ok && types.Unalias(b.outcome[0]) == b.outcome[0] {
				code = text.code(written.Indices[0])
			}
			item := b.result(args[0], code)
			g.Item, b.outcome = &item, args
		}
	}
	return true
}

// fields returns one field for each name in list, or for each type if it has no names.
func (e *expression) fields(list *ast.FieldList) []emit.Field {
	if list == nil {
		return nil
	}
	var fields []emit.Field
	for _, field := range list.List {
		typ := field.Type
		if dots, ok := typ.(*ast.Ellipsis); ok {
			typ = dots.Elt
		}
		code := e.code(typ)
		if len(field.Names) == 0 {
			fields = append(fields, emit.Field{Type: code})
		}
		for _, name := range field.Names {
			fields = append(fields, emit.Field{Name: name.Name, Type: code})
		}
	}
	return fields
}

func typesOf(tuple *types.Tuple) []types.Type {
	var list []types.Type
	for v := range tuple.Variables() {
		list = append(list, v.Type())
	}
	return list
}

func (b *binder) result(typ types.Type, code emit.Code) emit.Result {
	r := emit.Result{Type: code, Lock: holdsLock(typ), Response: pointerTo(typ, "net/http", "Response")}
	if b.varies(typ) {
		return r
	}
	switch under := typ.Underlying().(type) {
	case *types.Struct, *types.Array:
		if !code.HasPrefix("(") {
			r.Zero = emit.Join(code, emit.Text("{}"))
		}
	case *types.Basic:
		for info, zero := range map[types.BasicInfo]string{types.IsBoolean: "false", types.IsNumeric: "0", types.IsString: `""`} {
			if under.Info()&info != 0 {
				r.Zero = emit.Text(zero)
			}
		}
	}
	if nilable(typ) {
		r.Zero = emit.Text("nil")
	}
	return r
}

// holdsLock reports whether go vet forbids copying a value of the type.
func holdsLock(typ types.Type) bool {
	switch under := typ.Underlying().(type) {
	case *types.Array:
		return holdsLock(under.Elem())
	case *types.Struct:
		locks := func(typ types.Type) bool {
			methods := types.NewMethodSet(typ)
			return methods.Lookup(nil, "Lock") != nil && methods.Lookup(nil, "Unlock") != nil
		}
		return locks(types.NewPointer(typ)) && !locks(typ) ||
			slices.ContainsFunc(slices.Collect(under.Fields()), func(f *types.Var) bool { return holdsLock(f.Type()) })
	}
	return false
}

// varies reports whether another build may declare the type otherwise: a struct on Linux and a number on Windows, say.
func (b *binder) varies(typ types.Type) bool {
	declared, ok := typ.(interface{ Obj() *types.TypeName })
	if !ok || !declared.Obj().Pos().IsValid() {
		return false
	}
	path := b.fset.File(declared.Obj().Pos()).Name()
	if _, known := b.conditional[path]; !known {
		b.conditional[path] = source.Conditional(path)
	}
	alias, ok := typ.(*types.Alias)
	return b.conditional[path] || ok && b.varies(alias.Rhs())
}

func (b *binder) findError() {
	if len(b.outcome) == 0 || !implements(b.outcome[len(b.outcome)-1], errorType) {
		return
	}
	typ := b.outcome[len(b.outcome)-1]
	b.g.Error = emit.ErrorResult{
		Form:       emit.OpaqueError,
		HoldsAny:   types.AssignableTo(errorType, typ),
		HoldsBlock: types.AssignableTo(b.blockError, typ),
		HoldsPanic: types.AssignableTo(b.panicError, typ),
	}
	switch {
	case types.Identical(typ, errorType):
		b.g.Error.Form = emit.PlainError
	case nilable(typ) || types.Comparable(typ):
		b.g.Error.Form = emit.ComparableError
	}
}

func (b *binder) findContext() {
	for i, typ := range typesOf(b.sig.Params()) {
		found := emit.Context{Form: b.contextForm(typ), Param: i, Nilable: nilable(typ)}
		if best := b.g.Context.Form; found.Form == emit.NoContext || best != emit.NoContext && rank(best) <= rank(found.Form) {
			continue
		}
		found.Nilable = found.Nilable && found.Form != emit.PlainContext // Enter takes a nil context
		b.g.Context = found
	}
}

// rank orders the forms of contexts, the preferred first.
func rank(form emit.ContextForm) emit.ContextForm {
	if form == emit.RequestContext {
		return emit.MethodContext
	}
	return form
}

func (b *binder) contextForm(typ types.Type) emit.ContextForm {
	method, _, _ := types.LookupFieldOrMethod(typ, true, b.types, "Context")
	gives := types.NewSignatureType(nil, nil, nil, nil, types.NewTuple(types.NewVar(token.NoPos, nil, "", b.context)), false)
	switch f, _ := method.(*types.Func); {
	case types.Identical(typ, b.context):
		return emit.PlainContext
	case pointerTo(typ, "net/http", "Request"):
		return emit.RequestContext
	case f != nil && types.Identical(f.Type(), gives):
		return emit.MethodContext
	case implements(typ, b.context):
		return emit.CustomContext
	}
	return emit.NoContext
}

// typeCode spells a type, as the signature does if it can.
func (b *binder) typeCode(typ types.Type) emit.Code {
	for i, r := range b.g.Results {
		if types.Identical(b.sig.Results().At(i).Type(), typ) {
			return r.Type
		}
	}
	for i, f := range b.g.Params {
		if types.Identical(b.sig.Params().At(i).Type(), typ) && (!b.g.Variadic || i < len(b.g.Params)-1) {
			return f.Type
		}
	}
	const hole = "\x00"
	var qualifiers []emit.Code
	parts := strings.Split(types.TypeString(typ, func(pkg *types.Package) string {
		if pkg == b.types {
			return ""
		}
		qualifiers = append(qualifiers, b.qualifier(pkg, b.d.Pos))
		return hole
	}), hole)
	code := emit.Text(parts[0])
	for i, q := range qualifiers {
		code = emit.Join(code, q, emit.Text(parts[i+1]))
	}
	return code
}
