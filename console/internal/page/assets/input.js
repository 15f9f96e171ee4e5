// One key of a rule as a form control.

import { h } from "./dom.js";
import { fields } from "./fields.js";

const lines = (text) => text.split("\n").map((line) => line.trim()).filter(Boolean);

// What is not plainly a number goes as text, for the service to say what is wrong with it.
const number = (text) => (/^-?(\d+\.?\d*|\.\d+)(e-?\d{1,2})?$/.test(text) ? Number(text) : text);

function pairs(text, before) {
  const patch = new Map(Object.keys(before ?? {}).map((value) => [value, null]));
  for (const line of lines(text)) {
    const [, value = line, limit = ""] = line.match(/^(.*?)\s*[:=]\s*([^:=]*)$/) ?? [];
    patch.set(value, number(limit));
  }
  return lines(text).length > 0 ? Object.fromEntries(patch) : null;
}

// Each type shows a value as text, and reads text back as a merge patch, in which null deletes.
const types = {
  text: { read: (text) => text.trim() || null },
  force: { read: (text) => text || null },
  number: { read: (text) => (text.trim() ? number(text.trim()) : null) },
  bool: { show: (value) => (value ? "on" : ""), read: (text) => (text ? true : null) },
  list: {
    show: (items) => items.join("\n"),
    read: (text, before) => [...new Set(lines(text).flatMap((line) => (before?.includes(line) ? line : lines(line.replaceAll(",", "\n")))))],
  },
  pairs: { show: (value) => Object.entries(value).map((pair) => pair.join(": ")).join("\n"), read: pairs },
};

function control(type, attributes) {
  if (type === "bool") return h("input", { ...attributes, type: "checkbox" });
  if (type === "force") return h("select", attributes, h("option", { value: "" }, "not held"), h("option", null, "open"), h("option", null, "closed"));
  if (type === "list" || type === "pairs") return h("textarea", { ...attributes, rows: 3 });
  return h("input", { ...attributes, type: "text", inputmode: type === "number" && "decimal" });
}

// createInput returns {element, input, changed(), read()}.
export function createInput(key, before) {
  const [type, help, placeholder] = fields[key];
  const { show = String, read } = types[type];
  const input = control(type, {
    name: key, placeholder, autocomplete: "off", autocapitalize: "off", spellcheck: "false",
    list: (key === "resource" || key === "relatedTo") && "resource-names",
  });
  const shown = before == null ? "" : show(before);
  if (type === "bool") input.checked = shown !== "";
  else input.value = shown;

  const text = () => (type === "bool" ? show(input.checked) : input.value);
  const initial = text();
  return {
    input,
    element: h("label", { class: "field", "data-type": type }, h("code", null, key), input, h("small", null, help)),
    changed: () => text() !== initial,
    read: () => read(text(), before),
  };
}
