package audit

import (
	"go/ast"
	"go/token"
	"slices"
	"strconv"
	"strings"
)

// maxDepth stops constants that are defined by each other.
const maxDepth = 16

// text returns a constant string or, if the expression is not one, as much of its start as is known.
func (c *Code) text(p place, expr ast.Expr, depth int) (text string, whole bool) {
	switch e := ast.Unparen(expr).(type) {
	case *ast.BasicLit:
		text, err := strconv.Unquote(e.Value)
		return text, err == nil
	case *ast.BinaryExpr:
		if text, whole = c.text(p, e.X, depth); whole && e.Op == token.ADD {
			rest, whole := c.text(p, e.Y, depth)
			return text + rest, whole
		}
	case *ast.CallExpr:
		if paths, name := p.imported(e.Fun); name == "string" && len(e.Args) == 1 {
			return c.text(p, e.Args[0], depth)
		} else if slices.Contains(paths, "fmt") && name == "Sprintf" && len(e.Args) > 0 {
			format, _ := c.text(p, e.Args[0], depth)
			text, _, _ = strings.Cut(format, "%")
		}
	case *ast.Ident, *ast.SelectorExpr:
		if at, value := c.constant(p, e); value != nil && depth < maxDepth {
			return c.text(at, value, depth+1)
		}
	}
	return text, false
}

// constant finds the value of a named constant: the nearest above it in its function, else that of a package.
func (c *Code) constant(p place, use ast.Expr) (place, ast.Expr) {
	paths, name := p.imported(use)
	if _, lone := use.(*ast.Ident); lone {
		var local ast.Expr
		for _, decl := range p.file.AST.Decls {
			if decl.Pos() <= use.Pos() && use.Pos() < decl.End() {
				for n := range ast.Preorder(decl) {
					if value := constValue(n, name); value != nil && n.Pos() < use.Pos() {
						local = value
					}
				}
			}
		}
		if local != nil {
			return p, local
		}
		paths = append(paths, p.pkg.ImportPath)
	}
	for _, importPath := range paths {
		if pkg := c.packages[importPath]; pkg != nil {
			for _, f := range c.files(pkg) {
				for _, decl := range f.AST.Decls {
					if value := constValue(decl, name); value != nil {
						return place{pkg, f}, value
					}
				}
			}
		}
	}
	return p, nil
}

// constValue returns the value that n gives the name, if n declares constants.
func constValue(n ast.Node, name string) ast.Expr {
	if decl, ok := n.(*ast.GenDecl); ok && decl.Tok == token.CONST {
		for _, spec := range decl.Specs {
			spec, _ := spec.(*ast.ValueSpec)
			if i := slices.IndexFunc(spec.Names, func(id *ast.Ident) bool { return id.Name == name }); i >= 0 && i < len(spec.Values) {
				return spec.Values[i]
			}
		}
	}
	return nil
}
