// Package ruleedit adds, changes and deletes one rule of a sentinel.yaml by
// splicing its text, so that comments, order and layout stay as they were.
package ruleedit

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/sentinel/sentinel/runtime/rule"
)

// ErrUnsafe means that an edit could not be made without changing something else.
var ErrUnsafe = errors.New("the form cannot make this change safely; use the YAML editor")

var kinds = []rule.Kind{rule.KindFlow, rule.KindBreaker, rule.KindHotParam, rule.KindAuthority, rule.KindSystem}

// An Edit adds, changes or deletes one rule.
type Edit struct {
	Kind   rule.Kind `json:"kind"`
	Index  *int      `json:"index"` // in the kind's list; nil adds a rule
	Set    Value     `json:"set"`   // keys to write; null deletes a key
	Delete bool      `json:"delete"`
}

// A Rule is one rule as it is written, without defaults.
type Rule struct {
	Kind  rule.Kind `json:"kind"`
	Index int       `json:"index"`
	Line  int       `json:"line"`
	Keys  Value     `json:"keys"`
}

// List returns the rules of doc, which must have passed [rule.Parse].
func List(doc []byte) ([]Rule, error) {
	d, err := parse(Text(doc))
	if err != nil {
		return nil, err
	}
	rules := []Rule{}
	for _, kind := range kinds {
		for i, n := range d.rules(kind) {
			rules = append(rules, Rule{kind, i, n.Line, valueOf(n).resolved()})
		}
	}
	return rules, nil
}

// Apply returns the [Text] of doc, which must have passed [rule.Parse], with the edit made.
// It parses the result, and returns [ErrUnsafe] unless that edit is the only
// difference. A comment goes only with a line of YAML that it ends. Whether the
// new rule is a valid one is for the caller to check.
func Apply(doc []byte, edit Edit) ([]byte, error) {
	d, err := parse(Text(doc))
	if err != nil {
		return nil, err
	}
	if err := edit.check(len(d.rules(edit.Kind))); err != nil {
		return nil, err
	}
	want := edit.applyTo(d.value())

	e := &editor{document: d, budget: 8*len(d.text) + 8<<20}
	switch {
	case edit.Index == nil:
		e.addRule(edit.Kind, Value{}.merge(edit.Set))
	case edit.Delete:
		e.deleteRule(edit.Kind, *edit.Index)
	default:
		e.changeRule(edit.Kind, *edit.Index, edit.Set)
	}
	if e.err == nil && e.value().equal(want) && slices.Equal(e.commentLines(), d.commentLines()) {
		return []byte(e.text), nil
	}
	if sharesText(d.root) {
		return nil, fmt.Errorf("the file shares text through anchors, so %w", ErrUnsafe)
	}
	return nil, cmp.Or(e.err, ErrUnsafe)
}

func (e Edit) check(rules int) error {
	switch {
	case !slices.Contains(kinds, e.Kind):
		return fmt.Errorf("unknown kind %q; want one of %v", e.Kind, kinds)
	case e.Index != nil && (*e.Index < 0 || *e.Index >= rules):
		return fmt.Errorf("there is no %s rule at index %d", e.Kind, *e.Index)
	case e.Index == nil && e.Delete:
		return errors.New(`"delete" needs an "index"`)
	case e.Delete != (e.Set.shape == null), !e.Delete && e.Set.shape != mapping:
		return errors.New(`want either "set", an object of keys, or "delete"`)
	case e.Index == nil && e.Kind == rule.KindSystem && rules > 0:
		return errors.New("there is a system rule already; change that one")
	}
	return nil
}

// applyTo makes the edit on a document's value, which is what the text must come to.
func (e Edit) applyTo(root Value) Value {
	at := slices.Index(root.keys, string(e.Kind))
	if at < 0 {
		at = len(root.keys)
		root.add(string(e.Kind), Value{})
	}
	section := &root.items[at]
	switch {
	case e.Kind == rule.KindSystem && e.Delete:
		root.keys, root.items = slices.Delete(root.keys, at, at+1), slices.Delete(root.items, at, at+1)
	case e.Kind == rule.KindSystem:
		*section = section.merge(e.Set)
	case e.Index == nil:
		*section = Value{shape: list, items: append(section.items, Value{}.merge(e.Set))}
	case e.Delete:
		section.items = slices.Delete(section.items, *e.Index, *e.Index+1)
	default:
		section.items[*e.Index] = section.items[*e.Index].merge(e.Set)
	}
	return root
}

func (d *document) value() Value {
	if d.root == nil {
		return Value{shape: mapping}
	}
	return valueOf(d.root).resolved()
}

// section is the place of a kind's value in the root's Content, or -1.
func (d *document) section(kind rule.Kind) int {
	for i := 0; d.root != nil && i < len(d.root.Content); i += 2 {
		if d.root.Content[i].Value == string(kind) {
			return i + 1
		}
	}
	return -1
}

func (d *document) rules(kind rule.Kind) []*yaml.Node {
	at := d.section(kind)
	if at < 0 {
		return nil
	}
	n := d.root.Content[at]
	if n = cmp.Or(n.Alias, n); n.Kind == yaml.MappingNode && len(n.Content) > 0 {
		return []*yaml.Node{n}
	}
	return n.Content
}

// writeRule lays a new rule out as its neighbours are: on one line, or a key to a line.
func (d *document) writeRule(kind rule.Kind, keys Value) string {
	for _, k := range append([]rule.Kind{kind}, kinds...) {
		if rules := d.rules(k); len(rules) > 0 && k != rule.KindSystem {
			if last := rules[len(rules)-1]; last.Kind == yaml.MappingNode && !isFlow(last) && len(keys.items) > 0 {
				return strings.Join(keys.entries(), "\n")
			}
			break
		}
	}
	return keys.inline()
}

func sharesText(n *yaml.Node) bool {
	return n != nil && (n.Kind == yaml.AliasNode || slices.ContainsFunc(n.Content, sharesText))
}

// Keys returns a function that names the key of a rule whose text covers a position in doc, if any does.
func Keys(doc []byte) func(line, column int) string {
	d, err := parse(Text(doc))
	return func(line, column int) string {
		if err != nil || line < 1 {
			return ""
		}
		at := d.start(&yaml.Node{Line: line, Column: column})
		for _, kind := range kinds {
			for _, n := range d.rules(kind) {
				if n.Kind != yaml.MappingNode || n.Line > line || d.end(n) <= at {
					continue
				}
				if i := slices.IndexFunc(d.entries(n), func(entry span) bool { return entry.start <= at && at < entry.end }); i >= 0 {
					return n.Content[2*i].Value
				}
			}
		}
		return ""
	}
}
