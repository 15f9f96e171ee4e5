package emit

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// function writes a resource's handle and its guard.
func (w *writer) function(g *Guard) {
	w.begin(g)
	w.line("\nvar %s = %s{Name: %s}\n", g.Handle, w.runtime("Resource"), strconv.Quote(g.Resource))
	w.line("// %s runs %s under the resource's rules.\n%s", g.Name, g.Body, g.Record)
	w.line("func %s {", w.signature())
	if g.Item != nil {
		w.iterator()
	} else {
		w.call()
	}
	w.line("}")
}

func (w *writer) signature() string {
	g := w.g
	text := g.Name
	if g.Receiver != nil {
		text = fmt.Sprintf("(%s %s) %s", w.params[g.Receiver.Name], w.code(g.Receiver.Type), text)
	}
	var typeParams, params, results []string
	for _, f := range g.TypeParams {
		typeParams = append(typeParams, f.Name+" "+w.code(f.Type))
	}
	if typeParams != nil {
		text += "[" + list(typeParams) + "]"
	}
	for i, f := range g.Params {
		dots := ""
		if g.Variadic && i == len(g.Params)-1 {
			dots = "..."
		}
		params = append(params, w.params[f.Name]+" "+dots+w.code(f.Type))
	}
	for i, r := range g.Results {
		if results = append(results, w.code(r.Type)); g.namedResults() {
			results[i] = w.result(i) + " " + results[i]
		}
	}
	return text + "(" + list(params) + ") (" + list(results) + ")" // gofmt drops the brackets that are not needed
}

// enter writes the call's entry, and leaves the branch for a refusal open.
func (w *writer) enter() {
	args := []string{w.callContext(), "&" + w.g.Handle}
	for i, o := range w.g.Options {
		args = append(args, w.option(i, o))
	}
	w.line("var %s %s", w.local("guard"), w.runtime("Guard"))
	w.line("if %s := %s.Enter(%s); %[1]s != nil {", w.local("blocked"), w.local("guard"), list(args))
}

// callContext returns the caller's context.
func (w *writer) callContext() string {
	c, background := w.g.Context, w.qualified("context", "Background()")
	if c.Form == NoContext {
		return background
	}
	param := w.args()[c.Param]
	value := param
	if c.Form == RequestContext || c.Form == MethodContext {
		value += ".Context()"
	}
	if !c.Nilable {
		return value
	}
	w.line("%s := %s\nif %s != nil {\n%[1]s = %[4]s\n}", w.local("ctx"), background, param, value)
	return w.local("ctx")
}

func (w *writer) option(i int, o Option) string {
	var args []string
	if o.Label != "" {
		args = append(args, strconv.Quote(o.Label))
	}
	if o.Value != nil {
		args = append(args, w.code(o.Value))
	}
	call := w.runtime(o.Func) + "(" + list(args) + ")"
	if len(o.Steps) == 0 {
		return call
	}
	var conditions []string
	for _, s := range o.Steps {
		switch {
		case s.Init != nil:
			conditions = append(conditions, w.code(s.Init)+"; "+w.code(s.Test))
		case len(conditions) > 0:
			conditions[len(conditions)-1] += " && " + w.code(s.Test)
		default:
			conditions = append(conditions, w.code(s.Test))
		}
	}
	name := w.local("option" + strconv.Itoa(i+1))
	w.line("var %s %s", name, w.runtime("CallOption"))
	w.line("if %s {\n%s = %s%s", strings.Join(conditions, " {\nif "), name, call, strings.Repeat("\n}", len(conditions)))
	return name
}

func (w *writer) args() []string {
	var args []string
	for _, f := range w.g.Params {
		args = append(args, w.params[f.Name])
	}
	return args
}

// admit closes the branch for a refusal, and returns the call of the body.
func (w *writer) admit() string {
	g, args := w.g, w.args()
	w.line("}\ndefer %s.Abort()", w.local("guard"))
	ctx := w.local("guard") + ".Context()"
	if g.Timeout > 0 {
		w.line("%s, %s := %s(%s, %s)\ndefer %[2]s()", w.local("timed"), w.local("cancel"), w.qualified("context", "WithTimeout"), ctx, w.duration(g.Timeout))
		ctx = w.local("timed")
	}
	switch i := g.Context.Param; {
	case g.Context.Form == PlainContext:
		args[i] = ctx
	case g.Context.Form == RequestContext && g.Timeout > 0:
		w.line("%s := %s\nif %[1]s != nil {\n%[1]s = %[1]s.WithContext(%[3]s)\n}", w.local("request"), args[i], ctx)
		args[i] = w.local("request")
	}
	if g.Variadic {
		args[len(args)-1] += "..."
	}
	callee := g.Body
	if g.Receiver != nil {
		callee = w.params[g.Receiver.Name] + "." + callee
	}
	if n := len(g.TypeParams); n > 0 {
		callee += "[" + list(g.TypeNames[:n]) + "]"
	}
	return callee + "(" + list(args) + ")"
}

func (w *writer) duration(d time.Duration) string {
	unit, name := time.Nanosecond, "Nanosecond"
	for i, larger := range []time.Duration{time.Microsecond, time.Millisecond, time.Second, time.Minute} {
		if d%larger == 0 {
			unit, name = larger, []string{"Microsecond", "Millisecond", "Second", "Minute"}[i]
		}
	}
	return fmt.Sprintf("%d*%s", int64(d/unit), w.qualified("time", name))
}

// handle returns the call of a block handler or fallback.
func (w *writer) handle(h *Handler, err string) string {
	var args []string
	if h.Args {
		args = w.args()
	}
	if h.Spread {
		args[len(args)-1] += "..."
	}
	if h.Err {
		args = append(args, err)
	}
	return w.code(h.Func) + "(" + list(args) + ")"
}

// onRefusal returns the handler for a refused call, if there is one.
func (g *Guard) onRefusal() *Handler {
	if g.BlockHandler != nil {
		return g.BlockHandler
	}
	return g.Fallback
}

// ignored returns the test for an error that is an answer, or nothing. It does no work, and no allocation, for a nil error.
func (w *writer) ignored(err string) string {
	var tests []string
	for _, value := range w.g.IgnoreValues {
		tests = append(tests, fmt.Sprintf("%s(%s, %s)", w.qualified("errors", "Is"), err, w.code(value)))
	}
	for _, typ := range w.g.IgnoreTypes {
		if w.topLevel["new"] { // the package's own hides the built-in
			tests = append(tests, fmt.Sprintf("func() bool {\n_, ok := %s[%s](%s)\nreturn ok\n}()", w.qualified("errors", "AsType"), w.code(typ), err))
		} else {
			tests = append(tests, fmt.Sprintf("%s(%s, new(%s))", w.qualified("errors", "As"), err, w.code(typ)))
		}
	}
	switch len(tests) {
	case 0:
		return ""
	case 1:
		return err + " != nil && " + tests[0]
	}
	return err + " != nil && (" + strings.Join(tests, " || ") + ")"
}

// failed returns failIf's verdict.
func (w *writer) failed(results []string, err string) string {
	if w.g.FailIf.Args {
		return w.code(w.g.FailIf.Func) + "(" + list(results) + ")"
	}
	return fmt.Sprintf("%s != nil && %s(%[1]s)", err, w.code(w.g.FailIf.Func))
}

// cause returns the error to give the fallback. It is never nil, though failIf may fail a call that returned none.
func (w *writer) cause(err string) string {
	if g := w.g; g.FailIf == nil || !g.FailIf.Args || !g.Fallback.Err {
		return err
	}
	verdict := w.qualified("errors", "New") + "(" + strconv.Quote("sentinel: failIf rejected the results of "+w.g.Resource) + ")"
	if err == "nil" {
		return verdict
	}
	w.line("%s := %s\nif %[1]s == nil {\n%[1]s = %[3]s\n}", w.local("cause"), err, verdict)
	return w.local("cause")
}
