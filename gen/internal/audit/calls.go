package audit

import (
	"go/ast"
	"path"
	"strings"

	"github.com/sentinel/sentinel/gen/internal/emit"
	"github.com/sentinel/sentinel/gen/internal/load"
	"github.com/sentinel/sentinel/gen/internal/source"
)

// A place is a file, whose imports and package give names their meaning.
type place struct {
	pkg  *source.Package
	file *source.File
}

// imported returns the packages that expr may be a member of, and its name.
func (p place) imported(expr ast.Expr) (paths []string, name string) {
	if index, ok := expr.(*ast.IndexExpr); ok {
		expr = index.X
	}
	qualifier := "."
	if selector, ok := expr.(*ast.SelectorExpr); ok {
		id, ok := selector.X.(*ast.Ident)
		if !ok {
			return nil, ""
		}
		qualifier, expr = id.Name, selector.Sel
	}
	id, ok := expr.(*ast.Ident)
	if !ok {
		return nil, ""
	}
	for _, spec := range p.file.AST.Imports {
		importPath := load.ImportPath(spec)
		local := path.Base(importPath)
		if spec.Name != nil {
			local = spec.Name.Name
		} else if importPath == emit.Runtime {
			local = "sentinel"
		}
		if local == qualifier {
			paths = append(paths, importPath)
		}
	}
	return paths, id.Name
}

// ours returns "runtime.Do", "sentinelhttp.Handler" and so on, if expr is a member of one of this project's packages.
func (p place) ours(expr ast.Expr) string {
	paths, name := p.imported(expr)
	for _, importPath := range paths {
		if strings.HasPrefix(importPath, path.Dir(emit.Runtime)+"/") {
			return path.Base(importPath) + "." + name
		}
	}
	return ""
}

func (c *Code) readCalls(p place) {
	for n := range ast.Preorder(p.file.AST) {
		call, ok := n.(*ast.CallExpr)
		if !ok {
			continue
		}
		switch p.ours(call.Fun) {
		case "runtime.Do":
			c.readEntry(p, call, 3)
		case "runtime.Enter", "runtime.TryEnter":
			c.readEntry(p, call, 2)
		case "runtime.Inbound":
			c.inbound = true
		case "sentinelhttp.Handler", "sentinelgin.Middleware":
			c.inbound, c.shapes[routeShape] = true, true
		case "sentinelhttp.Middleware":
			c.inbound, c.shapes[routeShape] = true, true
			c.readNamer(p, call)
		case "sentinelhttp.Name", "sentinelgin.Name", "sentinelgrpc.Name":
			c.readNamer(p, call)
		case "sentinelhttp.Transport":
			c.shapes[hostShape] = true
		case "sentinelgrpc.UnaryServerInterceptor", "sentinelgrpc.StreamServerInterceptor":
			c.inbound, c.shapes[rpcShape] = true, true
		case "sentinelgrpc.UnaryClientInterceptor", "sentinelgrpc.StreamClientInterceptor":
			c.shapes[rpcShape] = true
		}
	}
}

// readEntry reads a call that takes a context and a name, and options after that many arguments.
func (c *Code) readEntry(p place, call *ast.CallExpr, fixed int) {
	if len(call.Args) < fixed {
		return
	}
	name, whole := c.text(p, call.Args[1], 0)
	if !whole {
		c.addPrefix(name)
		return
	}
	r := c.resource(name)
	r.fallible++
	for _, arg := range call.Args[fixed:] {
		option, ok := arg.(*ast.CallExpr)
		if !ok {
			r.open = true
			continue
		}
		switch fun := strings.TrimPrefix(p.ours(option.Fun), "runtime."); {
		case fun == "Weight" || fun == "Inbound":
		case !strings.HasSuffix(fun, "Param") || len(option.Args) == 0:
			r.open = true
		default:
			param, whole := c.text(p, option.Args[0], 0)
			if r.open = r.open || !whole; whole {
				c.Declare(name, param, fun)
			}
		}
	}
}

// readNamer reads what the function that names an adapter's resources returns.
func (c *Code) readNamer(p place, call *ast.CallExpr) {
	if len(call.Args) == 0 {
		return
	}
	var namer ast.Node = call.Args[0]
	if id, ok := namer.(*ast.Ident); ok {
		for _, f := range p.pkg.Files {
			for _, decl := range f.AST.Decls {
				if fn, ok := decl.(*ast.FuncDecl); ok && fn.Recv == nil && fn.Name.Name == id.Name {
					namer, p.file = fn, f
				}
			}
		}
	}
	for n := range ast.Preorder(namer) {
		if ret, ok := n.(*ast.ReturnStmt); ok && len(ret.Results) == 1 {
			if name, whole := c.text(p, ret.Results[0], 0); whole {
				c.resource(name).open = true
				c.resource(name).fallible++
			} else {
				c.addPrefix(name)
			}
		}
	}
}

func (c *Code) addPrefix(prefix string) {
	if prefix != "" {
		c.prefixes = append(c.prefixes, prefix)
	}
}
