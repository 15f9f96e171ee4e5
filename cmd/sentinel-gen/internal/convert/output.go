package convert

import (
	"fmt"
	"slices"
	"strings"

	"github.com/sentinel/sentinel/runtime/rule"
)

// An output collects converted rules, each below its notes.
type output struct {
	general []string
	entries []entry
	kind    rule.Kind    // of the rules, if there are any
	system  *rule.System // all system rules make one
}

type entry struct {
	notes []string
	rule  rule.Rule // nil if there is none, or it is part of the system rule
}

func (o *output) add(r *record, converted rule.Rule) {
	if r.skipped != "" {
		note := fmt.Sprintf("%s: not converted: %s: %s", r.label, r.skipped, oneLine(r.source))
		o.entries = append(o.entries, entry{notes: []string{note}})
		return
	}
	o.kind = converted.Kind()
	if system, ok := converted.(rule.System); ok {
		o.system, converted = r.strictest(o.system, system), nil
	}
	for _, note := range r.general {
		if !slices.Contains(o.general, note) {
			o.general = append(o.general, note)
		}
	}
	e := entry{rule: converted}
	for _, note := range r.notes {
		e.notes = append(e.notes, r.label+": "+note)
	}
	o.entries = append(o.entries, e)
}

func (o *output) render() (yaml []byte, notes []string) {
	var b strings.Builder
	indent := ""
	comment := func(lines []string) {
		for _, line := range lines {
			b.WriteString(indent + "# " + line + "\n")
		}
		notes = append(notes, lines...)
	}
	comment(o.general)
	if o.kind != "" && o.system == nil {
		b.WriteString(string(o.kind) + ":\n")
		indent = "  "
	}
	for _, e := range o.entries {
		comment(e.notes)
		if e.rule != nil {
			b.WriteString(indent + "- " + e.rule.String() + "\n")
		}
	}
	if indent == "" {
		b.Write(rule.Set{System: o.system}.YAML())
	}
	return []byte(b.String()), notes
}
