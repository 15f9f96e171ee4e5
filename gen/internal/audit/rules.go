package audit

import (
	"fmt"
	"go/token"
	"maps"
	"math/big"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/sentinel/sentinel/gen/internal/diag"
	"github.com/sentinel/sentinel/runtime/rule"
)

// An auditor holds one file's rules against the code.
type auditor struct {
	*Code
	filename string
	rules    *rule.File
	names    []string
	found    diag.List
}

// Check returns errors for the rules that cannot work as written, and warnings for those that no code here seems to need.
func (c *Code) Check(filename string, rules *rule.File) diag.List {
	a := &auditor{Code: c, filename: filename, rules: rules, names: slices.Sorted(maps.Keys(c.resources))}
	for i, r := range rules.Flow {
		a.target(rule.KindFlow, i, r.Resource, r.Pattern)
		if r.RelatedTo != "" {
			a.known(a.at(rule.KindFlow, i, "relatedTo"), r.RelatedTo)
		}
	}
	for i, r := range rules.Breaker {
		a.breaker(i, r, a.target(rule.KindBreaker, i, r.Resource, r.Pattern))
	}
	for i, r := range rules.Authority {
		a.target(rule.KindAuthority, i, r.Resource, r.Pattern)
	}
	for i, r := range rules.HotParam {
		a.hotParam(i, r, a.target(rule.KindHotParam, i, r.Resource, r.Pattern))
	}
	if r := rules.System; r != nil && !c.inbound {
		a.found.Warnf(a.at(rule.KindSystem, 0), "the system rule covers inbound calls, and the code has none; add traffic=inbound to a directive, or use a server adapter")
	} else if r != nil && r.Pattern != "" {
		a.target(rule.KindSystem, 0, "", r.Pattern)
	}
	return a.found.Sorted()
}

func (a *auditor) at(kind rule.Kind, index int, path ...string) token.Position {
	line, column := a.rules.Position(kind, index, path...)
	return token.Position{Filename: a.filename, Line: line, Column: column}
}

// target returns the resources that a rule is for.
func (a *auditor) target(kind rule.Kind, index int, name, pattern string) []*resource {
	if pattern == "" {
		return a.known(a.at(kind, index, "resource"), name)
	}
	var matches []*resource
	whole, err := regexp.Compile(pattern)
	if err != nil { // rule.Parse has reported it
		return nil
	}
	whole.Longest()
	for _, name := range a.names {
		if whole.FindString(name) == name {
			matches = append(matches, a.resources[name])
		}
	}
	// Whether it matches a name made at run time cannot be told, unless their starts differ.
	start, _ := whole.LiteralPrefix()
	if slices.ContainsFunc(a.prefixes, func(p string) bool { return strings.HasPrefix(p, start) || strings.HasPrefix(start, p) }) ||
		a.shapes[hostShape] && matches == nil || len(a.shapes) > 0 && (start == "" || strings.Contains(pattern, "/") || start == strings.ToUpper(start)) {
		return append(matches, &resource{open: true, fallible: 1})
	}
	if matches == nil {
		a.found.Warnf(a.at(kind, index, "pattern"), "the pattern %q matches no resource that the code names", pattern)
	}
	return matches
}

// known returns the resource of that name, and warns if there is none and none may arise at run time.
func (a *auditor) known(pos token.Position, name string) []*resource {
	if r := a.resources[name]; r != nil {
		return []*resource{r}
	}
	if slices.ContainsFunc(a.prefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) }) {
		return nil
	}
	if meant, mistyped := a.mistypedRoute(name); mistyped {
		a.found.Warnf(pos, "no code names the resource %q; did you mean %q?", name, meant)
		return nil
	}
	if a.shapes[routeShape] && routeShape.MatchString(name) || a.shapes[rpcShape] && rpcShape.MatchString(name) {
		return nil
	}
	hint := diag.Suggest(name, a.names)
	if u, err := url.Parse(name); err == nil && u.Host != "" && a.shapes[hostShape] {
		hint = fmt.Sprintf("; a Transport names it by its host, %q", u.Host)
	}
	if hint != "" || !a.mayBeHost(name) {
		a.found.Warnf(pos, "no code names the resource %q%s", name, hint)
	}
	return nil
}

func (a *auditor) breaker(index int, r rule.Breaker, targets []*resource) {
	canFail := func(target *resource) bool { return target.fallible > 0 }
	if (r.ErrorRatio > 0 || r.ErrorCount > 0) && len(targets) > 0 && !slices.ContainsFunc(targets, canFail) {
		a.found.Warnf(a.at(rule.KindBreaker, index), "%q returns no error, so only a panic would count against this breaker; "+
			"add failIf= to the directive, or guard an HTTP handler with sentinelhttp, which counts a 5xx", r.Resource+r.Pattern)
	}
}

func (a *auditor) hotParam(index int, r rule.HotParam, targets []*resource) {
	var options, others []string
	for _, target := range targets {
		if target.open {
			return
		}
		options = append(options, target.params[r.Param]...)
		others = slices.AppendSeq(others, maps.Keys(target.params))
	}
	if len(targets) > 0 && options == nil {
		slices.Sort(others)
		hint := diag.Suggest(r.Param, others)
		if hint == "" {
			hint = "; add params=" + r.Param + " to the directive"
			if others != nil {
				hint += ", or use one of " + strings.Join(slices.Compact(others), ", ")
			}
		}
		a.found.Addf(a.at(rule.KindHotParam, index, "param"), "%q has no parameter %q, so this rule would limit nothing%s", r.Resource+r.Pattern, r.Param, hint)
	}
	for value := range r.Except {
		if options == nil || slices.ContainsFunc(options, func(option string) bool { return fits(option, value) }) {
			continue
		}
		want := "an integer, written in plain decimal"
		if options[0] == "BoolParam" {
			want = "a bool, true or false"
		}
		a.found.Addf(a.at(rule.KindHotParam, index, "except", value), "except: %q would never match, as %s is %s", value, r.Param, want)
	}
}

// fits reports whether a value that the option passes can have that text.
func fits(option, text string) bool {
	switch option {
	case "IntParam":
		n, ok := new(big.Int).SetString(text, 10)
		return ok && n.String() == text && (n.IsInt64() || n.IsUint64())
	case "BoolParam":
		return text == "true" || text == "false"
	}
	return true
}
