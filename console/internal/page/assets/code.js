// A text area for YAML, with line numbers, colours and errors drawn behind it.

import { h, patch } from "./dom.js";

const lineHeight = 21; // as in editing.css
const tokens = /(?<comment>(?<=^|\s)#.*)|(?<string>"(?:[^"\\]|\\.)*"|'[^']*')|(?<key>[\w.-]{1,64}(?=:(?:\s|$)))/g;

function colour(line) {
  const parts = [];
  let done = 0;
  for (const match of line.slice(0, 1000).matchAll(tokens)) {
    const kind = Object.keys(match.groups).find((name) => match.groups[name]);
    parts.push(line.slice(done, match.index), h("span", { class: kind }, match[0]));
    done = match.index + match[0].length;
  }
  return [parts, line.slice(done)];
}

// createCode returns {element, input, setText(text), setErrors(errors), goTo(line, column)}.
export function createCode(oninput) {
  const input = h("textarea", { id: "yaml", "aria-label": "Rules as YAML", wrap: "off", spellcheck: "false", autocapitalize: "off", autocomplete: "off" });
  const backdrop = h("div", { class: "backdrop", "aria-hidden": "true" });
  let errors = [];

  // Only the lines in sight are drawn, so a long file types as quickly as a short one.
  function draw() {
    const first = Math.floor(input.scrollTop / lineHeight);
    const lines = input.value.split("\n").slice(Math.max(0, first - 1), first + Math.ceil(input.clientHeight / lineHeight) + 1);
    const top = Math.max(0, first - 1);
    patch(backdrop, lines.map((line, i) => {
      const error = errors.find((e) => e.line === top + i + 1);
      return h("div", { class: error && "wrong" }, h("b", null, top + i + 1), h("pre", null, colour(line), error && h("em", null, error.message)));
    }));
    backdrop.style.setProperty("--x", `${-input.scrollLeft}px`);
    backdrop.style.setProperty("--y", `${top * lineHeight - input.scrollTop}px`);
  }
  input.onscroll = draw;
  input.oninput = () => {
    draw();
    oninput();
  };
  input.onkeydown = (event) => {
    if (event.key !== "Enter" || event.isComposing) return;
    const [indent] = input.value.slice(0, input.selectionStart).split("\n").at(-1).match(/^ */);
    // Unlike setting the value, this can be undone.
    if (indent && document.execCommand("insertText", false, `\n${indent}`)) event.preventDefault();
  };
  new ResizeObserver(draw).observe(input);

  return {
    element: h("div", { class: "code" }, backdrop, input),
    input,
    setText(text) {
      input.value = text;
      draw();
    },
    setErrors(list) {
      errors = list;
      draw();
    },
    goTo(line, column = 1) {
      const at = input.value.split("\n").slice(0, Math.max(0, line - 1)).reduce((sum, text) => sum + text.length + 1, Math.max(0, column - 1));
      input.focus();
      input.setSelectionRange(at, at);
      input.scrollTop = line * lineHeight - input.clientHeight / 2;
    },
  };
}
