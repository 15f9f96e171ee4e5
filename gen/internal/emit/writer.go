package emit

import (
	"bytes"
	"fmt"
	"strconv"
	"strings"
)

// A writer gathers a file's text, and names the variables of the guard that it is writing.
type writer struct {
	buf      bytes.Buffer
	imports  imports
	topLevel map[string]bool

	g      *Guard
	taken  map[string]bool
	params map[string]string // by the wrapper's names
	locals map[string]string // by the names that we would like
}

func (w *writer) line(format string, args ...any) { fmt.Fprintf(&w.buf, format+"\n", args...) }

// begin starts a guard. Its parameters keep their names, unless they would hide something that it needs.
func (w *writer) begin(g *Guard) {
	w.g, w.taken, w.params, w.locals = g, w.imports.reserved(g), map[string]string{}, map[string]string{}
	fields := g.Params
	if g.Receiver != nil {
		fields = append([]Field{*g.Receiver}, fields...)
	}
	for _, f := range fields {
		if !w.taken[f.Name] {
			w.params[f.Name] = w.fresh(f.Name)
		}
	}
	for _, f := range fields {
		if w.params[f.Name] == "" {
			w.params[f.Name] = w.fresh(f.Name + "Arg")
		}
	}
}

func (w *writer) fresh(want string) string {
	name := want
	for n := 2; w.taken[name]; n++ {
		name = want + strconv.Itoa(n)
	}
	w.taken[name] = true
	return name
}

// local returns the name of one of the guard's own variables.
func (w *writer) local(want string) string {
	if w.locals[want] == "" {
		w.locals[want] = w.fresh(want)
	}
	return w.locals[want]
}

func (w *writer) qualified(path, name string) string { return w.imports.names[path] + "." + name }

func (w *writer) runtime(name string) string { return w.qualified(Runtime, name) }

func (w *writer) code(c Code) string {
	var b strings.Builder
	for _, p := range c {
		switch p.kind {
		case verbatim:
			b.WriteString(p.text)
		case parameter:
			b.WriteString(w.params[p.text])
		case temporary:
			b.WriteString(w.local(p.text))
		case qualifier:
			b.WriteString(w.imports.names[p.path])
		}
	}
	return b.String()
}

func list(items []string) string { return strings.Join(items, ", ") }
