package emit

import (
	"fmt"
	"strconv"
	"strings"
)

// call writes the statements that guard an ordinary call.
func (w *writer) call() {
	g := w.g
	w.enter()
	if g.Error.HoldsAny {
		w.line("if %s := %s.Canceled(); %[1]s != nil {", w.local("err"), w.local("guard"))
		w.answer(nil, w.local("err"))
		w.line("}")
	}
	w.answer(g.onRefusal(), w.local("blocked"))
	results := w.run(w.admit())
	err, returned := w.asError(results), list(results)
	if g.namedResults() {
		returned = ""
	}

	if test := w.ignored(err); test != "" {
		w.line("if %s {\n%s.Exit(nil)\nreturn %s\n}", test, w.local("guard"), returned)
	}
	exit := fmt.Sprintf("%s.Exit(%s)", w.local("guard"), err)
	if g.FailIf != nil {
		exit = fmt.Sprintf("%s.ExitIf(%s, %s)", w.local("guard"), err, w.failed(results, err))
	}
	if g.Fallback == nil || g.Error.Form == NoError && g.FailIf == nil {
		w.line("%s", exit)
	} else {
		w.line("if %s {", exit)
		for i, r := range g.Results {
			if r.Response {
				w.line("if %s != nil && %[1]s.Body != nil {\n_ = %[1]s.Body.Close()\n}", results[i])
			}
		}
		w.answer(g.Fallback, w.cause(err))
		w.line("}")
	}
	if len(results) > 0 {
		w.line("return %s", returned)
	}
}

// answer writes a return of the handler's results or, with no handler, of zero values and err.
func (w *writer) answer(h *Handler, err string) {
	switch {
	case h == nil && w.g.namedResults():
		w.line("%s = %s\nreturn", w.result(len(w.g.Results)-1), err)
	case h == nil:
		var values []string
		for i, r := range w.g.Results[:len(w.g.Results)-1] {
			values = append(values, w.zero(r, "r"+strconv.Itoa(i)))
		}
		w.line("return %s", list(append(values, err)))
	case len(w.g.Results) == 0:
		w.line("%s\nreturn", w.handle(h, err))
	default:
		w.line("return %s", w.handle(h, err))
	}
}

// zero returns a result's zero value, and declares a variable for it if it has no literal.
func (w *writer) zero(r Result, name string) string {
	if r.Zero != nil {
		return w.code(r.Zero)
	}
	w.line("var %s %s", w.local(name), w.code(r.Type))
	return w.local(name)
}

// result returns the variable for one of the body's results.
func (w *writer) result(i int) string {
	if g := w.g; i == len(g.Results)-1 && g.Error.Form == PlainError && !g.namedResults() {
		return w.local("err")
	}
	return w.local("r" + strconv.Itoa(i))
}

// run writes the call of the body, and returns the variables that hold its results.
func (w *writer) run(body string) []string {
	g := w.g
	var results []string
	for i := range g.Results {
		results = append(results, w.result(i))
	}
	assign := func(operator string) string {
		if len(results) == 0 {
			return body
		}
		return list(results) + operator + body
	}
	switch {
	case !g.Recover && g.namedResults():
		w.line("%s", assign(" = "))
		return results
	case !g.Recover:
		w.line("%s", assign(" := "))
		return results
	case !g.namedResults():
		for i, r := range g.Results {
			w.line("var %s %s", results[i], w.code(r.Type))
		}
	}
	panicked := w.local("panicked")
	w.line("var %s error\nfunc() {\ndefer %s(&%[1]s)\n%[3]s\n}()", panicked, w.runtime("Recover"), assign(" = "))
	w.line("if %s != nil {\n%s.Exit(%[1]s)", panicked, w.local("guard"))
	if g.Fallback == nil && !g.Error.HoldsAny {
		panicked += ".(*" + w.runtime("PanicError") + ")"
	}
	w.answer(g.Fallback, panicked)
	w.line("}")
	return results
}

// asError returns the body's error as an interface that is nil if there was none, as a nil *MyError would not be.
func (w *writer) asError(results []string) string {
	g := w.g
	if g.Error.Form == NoError {
		return "nil"
	}
	last := results[len(results)-1]
	var test string
	switch g.Error.Form {
	case PlainError:
		return last
	case OpaqueError:
		test = fmt.Sprintf("!%s(&%s).Elem().IsZero()", w.qualified("reflect", "ValueOf"), last)
	default:
		zero := w.zero(g.Results[len(results)-1], "none")
		if strings.HasSuffix(zero, "}") {
			zero = "(" + zero + ")"
		}
		test = last + " != " + zero
	}
	w.line("var %s error\nif %s {\n%[1]s = %[3]s\n}", w.local("err"), test, last)
	return w.local("err")
}
