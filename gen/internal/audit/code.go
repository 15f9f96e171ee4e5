// Package audit holds rules against the code that they are meant for. It reads that code's syntax only.
package audit

import (
	"bytes"
	"path"
	"regexp"
	"slices"

	"github.com/sentinel/sentinel/gen/internal/emit"
	"github.com/sentinel/sentinel/gen/internal/source"
)

// Code is what a module's source says about its resources.
type Code struct {
	resources map[string]*resource
	prefixes  []string                // of names that are put together at run time
	shapes    map[*regexp.Regexp]bool // of the names that the adapters in use give
	routes    []string                // the constant patterns that are given to a mux
	inbound   bool

	packages map[string]*source.Package // by import path
	parsed   map[*source.Package]bool
}

type resource struct {
	params   map[string][]string // by name, the runtime's options that pass it; "" if that is not known
	open     bool                // it may have other parameters
	fallible int                 // how many of the places that name it may report a failure
}

// Read gathers the names in directives and in calls of the runtime. It parses only the packages that may have any.
func Read(packages []*source.Package) *Code {
	c := &Code{
		resources: map[string]*resource{}, shapes: map[*regexp.Regexp]bool{},
		packages: map[string]*source.Package{}, parsed: map[*source.Package]bool{},
	}
	for _, pkg := range packages {
		c.packages[pkg.ImportPath] = pkg
	}
	importsUs := func(f *source.File) bool { return bytes.Contains(f.Src, []byte(path.Dir(emit.Runtime))) }
	for _, pkg := range packages {
		if !pkg.Concerned() && !slices.ContainsFunc(pkg.Files, importsUs) {
			continue
		}
		for _, f := range c.files(pkg) {
			marked, _ := f.Directives() // their mistakes are Generate's to report
			for _, fn := range marked {
				c.inbound = c.inbound || fn.Directive.Inbound
				c.resource(fn.Resource()).fallible++
				for _, p := range fn.Directive.Params {
					c.Declare(fn.Resource(), p.Name, "")
				}
			}
			if !f.IsTest() && importsUs(f) {
				c.readCalls(place{pkg, f})
			}
		}
	}
	if c.shapes[routeShape] {
		c.readRoutes(packages)
	}
	return c
}

func (c *Code) files(pkg *source.Package) []*source.File {
	if !c.parsed[pkg] {
		c.parsed[pkg] = true
		_ = pkg.Parse() // what does parse is better than nothing
	}
	return pkg.Files
}

func (c *Code) resource(name string) *resource {
	if c.resources[name] == nil {
		c.resources[name] = &resource{params: map[string][]string{}}
	}
	return c.resources[name]
}

// Declare notes that a resource has a parameter, which the runtime's option of that name passes.
func (c *Code) Declare(name, param, option string) {
	r := c.resource(name)
	if i := slices.Index(r.params[param], ""); i >= 0 && option != "" {
		r.params[param][i] = option
	} else {
		r.params[param] = append(r.params[param], option)
	}
}

// CannotFail notes that one of the functions marked as the resource has no way to report a failure.
func (c *Code) CannotFail(name string) { c.resource(name).fallible-- }
