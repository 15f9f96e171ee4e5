package gen

import (
	"go/token"

	"github.com/sentinel/sentinel/gen/internal/audit"
	"github.com/sentinel/sentinel/gen/internal/diag"
	"github.com/sentinel/sentinel/gen/internal/source"
	"github.com/sentinel/sentinel/runtime/rule"
)

// CheckRules holds rule files, by name, against the code. A rule may be meant for a package outside the plan,
// so it reads the names in the whole module or workspace; it knows parameters and results only within the plan.
func (p *Plan) CheckRules(files map[string]*rule.File) (Diagnostics, error) {
	folders, err := p.workspace.Match(append([]string{"work"}, p.patterns...))
	if err != nil {
		return nil, err
	}
	fset, packages := token.NewFileSet(), make([]*source.Package, len(folders))
	for i, folder := range folders {
		if packages[i], err = source.Read(fset, folder); err != nil {
			return nil, err
		}
	}
	code := audit.Read(packages)
	for _, r := range p.Resources {
		for param, option := range r.paramFuncs {
			code.Declare(r.Name, param, option)
		}
		if !r.CanFail {
			code.CannotFail(r.Name)
		}
	}
	var found diag.List
	for name, rules := range files {
		found = append(found, code.Check(name, rules)...)
	}
	return diagnostics(found), nil
}
