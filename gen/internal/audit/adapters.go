package audit

import (
	"bytes"
	"go/ast"
	"regexp"
	"slices"
	"strings"

	"github.com/sentinel/sentinel/gen/internal/source"
	"github.com/sentinel/sentinel/internal/nearest"
)

// The shapes of the names that adapters give at run time.
var (
	routeShape = regexp.MustCompile(`^([A-Z]+[ \t]+)?([\w.-]+(:\d+)?)?/|^\(unmatched\)$`)
	rpcShape   = regexp.MustCompile(`^/[\w.]+/|^\(unmatched\)$`)
	hostShape  = regexp.MustCompile(`^([a-z0-9._-]+|\[[0-9a-f:.]+\])(:\d+)?$`)
)

// readRoutes gathers the constant patterns in calls of Handle and HandleFunc.
func (c *Code) readRoutes(packages []*source.Package) {
	handles := func(f *source.File) bool { return !f.IsTest() && bytes.Contains(f.Src, []byte(".Handle")) }
	for _, pkg := range packages {
		if !slices.ContainsFunc(pkg.Files, handles) {
			continue
		}
		for _, f := range c.files(pkg) {
			if !handles(f) {
				continue
			}
			for n := range ast.Preorder(f.AST) {
				if pattern, whole := c.text(place{pkg, f}, routeOf(n), 0); whole && routeShape.MatchString(pattern) {
					c.routes = append(c.routes, pattern)
				}
			}
		}
	}
}

func routeOf(n ast.Node) ast.Expr {
	if call, ok := n.(*ast.CallExpr); ok && len(call.Args) == 2 {
		if method, ok := call.Fun.(*ast.SelectorExpr); ok && (method.Sel.Name == "Handle" || method.Sel.Name == "HandleFunc") {
			return call.Args[0]
		}
	}
	return nil
}

// mistypedRoute returns the route that a name is a slip for. Other routes may be out of sight, so being unknown is not enough.
func (c *Code) mistypedRoute(name string) (meant string, mistyped bool) {
	if meant, ok := nearest.Name(name, c.routes); ok {
		return meant, meant != name
	}
	path := func(route string) string { return route[strings.LastIndexAny(route, " \t")+1:] }
	for _, route := range c.routes {
		if route == path(name) || path(route) == name { // only one of them has a method
			return route, true
		}
	}
	return "", false
}

// mayBeHost reports whether a Transport may give the name. That of a host looks like
// any other, except that "order.cancel" beside "order.find" is hardly one.
func (c *Code) mayBeHost(name string) bool {
	if !c.shapes[hostShape] || !hostShape.MatchString(name) {
		return false
	}
	if noun, verb, dotted := strings.Cut(name, "."); dotted && !strings.ContainsAny(verb, ".:") {
		for known := range c.resources {
			if strings.HasPrefix(known, noun+".") {
				return false
			}
		}
	}
	return true
}
