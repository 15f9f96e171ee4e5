package emit

// iterator writes the statements that guard an iter.Seq2[T, error] while it is ranged over.
func (w *writer) iterator() {
	g := w.g
	guard, yield, err := w.local("guard"), w.local("yield"), w.local("err")
	failure, failed := w.local("failure"), w.local("failed")
	w.line("return func(%s func(%s, error) bool) {", yield, w.code(g.Item.Type))
	w.enter()
	w.line("if %s := %s.Canceled(); %[1]s != nil {", err, guard)
	w.yieldAnswer(nil, err)
	w.line("return\n}")
	w.yieldAnswer(g.onRefusal(), w.local("blocked"))
	w.line("return")
	body := w.admit()

	w.line("var %s error\nvar %s bool", failure, failed)
	if g.Fallback != nil {
		w.line("var %s %s", w.local("last"), w.code(g.Item.Type))
	}
	if g.Recover {
		w.recovering(body)
	} else {
		w.loop(body)
	}
	if g.Fallback == nil {
		w.line("%s.ExitIf(%s, %s)\n}", guard, failure, failed)
		return
	}
	w.line("if %s.ExitIf(%s, %s) && %[3]s {", guard, failure, failed)
	w.yieldAnswer(g.Fallback, w.cause(failure))
	w.line("} else if %s {\n%s(%s, %s)\n}\n}", failed, yield, w.local("last"), failure)
}

// loop writes the range over the body. The first failure decides the outcome and, given a fallback, ends the loop.
func (w *writer) loop(body string) {
	g := w.g
	seq, item, err, failed := w.local("seq"), w.local("item"), w.local("err"), w.local("failed")
	w.line("if %s := %s; %[1]s != nil {\nfor %[3]s, %[4]s := range %[1]s {", seq, body, item, err)
	verdict := err + " != nil"
	if g.FailIf != nil {
		verdict = w.failed([]string{item, err}, err)
	}
	if test := w.ignored(err); test != "" {
		w.line("if %s := %s; !%s && !%[1]s {", w.local("ignored"), test, failed)
	} else {
		w.line("if !%s {", failed)
	}
	w.line("%s, %s = %s, %s\n}", w.local("failure"), failed, err, verdict)
	if g.Fallback != nil {
		w.line("if %s {\n%s = %s\nbreak\n}", failed, w.local("last"), item)
	}
	if g.Recover {
		w.line("%s = true\n%s = !%s(%s, %s)\n%[1]s = false\nif %[2]s {", w.local("yielding"), w.local("stopped"), w.local("yield"), item, err)
	} else {
		w.line("if !%s(%s, %s) {", w.local("yield"), item, err)
	}
	w.line("break\n}\n}\n}")
}

// recovering writes the loop so that the body's panics are caught, and those of the caller's loop are not.
func (w *writer) recovering(body string) {
	panicked, yielding, stopped, value := w.local("panicked"), w.local("yielding"), w.local("stopped"), w.local("value")
	w.line("var %s error\nvar %s, %s bool", panicked, yielding, stopped)
	w.line("func() {\ndefer func() {\nif %s {\nreturn\n}", yielding)
	w.line("if %s := recover(); %[1]s != nil {\n%s = &%s{Value: %[1]s, Stack: %[4]s}\n}\n}()",
		value, panicked, w.runtime("PanicError"), w.qualified("runtime/debug", "Stack()"))
	w.loop(body)
	w.line("}()\nif %s != nil {\n%s.Exit(%[1]s)\nif %[3]s {\nreturn\n}", panicked, w.local("guard"), stopped)
	w.yieldAnswer(w.g.Fallback, panicked)
	w.line("return\n}")
}

// yieldAnswer writes a yield of the handler's sequence or, with no handler, of err.
func (w *writer) yieldAnswer(h *Handler, err string) {
	if h == nil {
		w.line("%s(%s, %s)", w.local("yield"), w.zero(*w.g.Item, "item"), err)
		return
	}
	w.line("if %s := %s; %[1]s != nil {\n%[1]s(%[3]s)\n}", w.local("seq"), w.handle(h, err), w.local("yield"))
}
