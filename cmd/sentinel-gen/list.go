package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"text/tabwriter"

	"github.com/sentinel/sentinel/gen"
	"github.com/sentinel/sentinel/runtime/rule"
)

// A listed is a resource as -json prints it.
type listed struct {
	Name         string       `json:"name"`
	Function     string       `json:"function"`
	File         string       `json:"file"`
	Line         int          `json:"line"`
	BlockHandler string       `json:"blockHandler,omitempty"`
	Fallback     string       `json:"fallback,omitempty"`
	Params       []string     `json:"params,omitempty"`
	Inbound      bool         `json:"inbound,omitempty"`
	Rules        []listedRule `json:"rules"`
}

type listedRule struct {
	Kind rule.Kind `json:"kind"`
	Rule string    `json:"rule"`
}

func (c *call) list() error {
	plan, err := gen.Generate(c.ctx, c.packages())
	if err != nil {
		return err
	}
	c.report(plan.Warnings)
	files, mistakes := c.readRules(plan.Resources)
	if len(mistakes) > 0 {
		return mistakes
	}
	targets := map[string][]target{}
	for path, file := range files {
		targets[path] = targetsOf(file.Set)
	}
	all := []listed{}
	for _, r := range plan.Resources {
		entry := listed{r.Name, r.Func, filepath.ToSlash(c.relative(r.Pos.Filename)), r.Pos.Line, r.BlockHandler, r.Fallback, r.Params, r.Inbound, []listedRule{}}
		for _, t := range targets[shown(c.configFor(filepath.Dir(r.Pos.Filename)))] {
			if t.covers(r) {
				entry.Rules = append(entry.Rules, listedRule{t.rule.Kind(), t.rule.String()})
			}
		}
		all = append(all, entry)
	}
	if c.json {
		out := json.NewEncoder(c.stdout)
		out.SetIndent("", "  ")
		return out.Encode(all)
	}
	table := tabwriter.NewWriter(c.stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "RESOURCE\tFUNCTION\tPOSITION\tBLOCK HANDLER\tFALLBACK\tRULES")
	for _, r := range all {
		var rules []string
		for _, one := range r.Rules {
			rules = append(rules, fmt.Sprint(one.Kind, " ", one.Rule))
		}
		fmt.Fprintf(table, "%s\t%s\t%s:%d\t%s\t%s\t%s\n", r.Name, r.Function, r.File, r.Line,
			cmp.Or(r.BlockHandler, "-"), cmp.Or(r.Fallback, "-"), cmp.Or(strings.Join(rules, "\n\t\t\t\t\t"), "-"))
	}
	return table.Flush()
}

// A target is a rule, and what it is for.
type target struct {
	rule     rule.Rule
	resource string
	pattern  *regexp.Regexp
}

func targetsOf(set rule.Set) []target {
	var all []target
	add := func(r rule.Rule, resource, pattern string) {
		t := target{rule: r, resource: resource}
		if pattern != "" {
			t.pattern = regexp.MustCompile(pattern) // rule.Parse has checked it
			t.pattern.Longest()
		}
		all = append(all, t)
	}
	for _, r := range set.Flow {
		add(r, r.Resource, r.Pattern)
	}
	for _, r := range set.Breaker {
		add(r, r.Resource, r.Pattern)
	}
	for _, r := range set.HotParam {
		add(r, r.Resource, r.Pattern)
	}
	for _, r := range set.Authority {
		add(r, r.Resource, r.Pattern)
	}
	if set.System != nil {
		add(*set.System, "", set.System.Pattern)
	}
	return all
}

func (t target) covers(r gen.Resource) bool {
	system := t.rule.Kind() == rule.KindSystem
	if t.pattern != nil {
		return t.pattern.FindString(r.Name) == r.Name && (!system || r.Inbound)
	}
	return t.resource == r.Name || system && r.Inbound
}
