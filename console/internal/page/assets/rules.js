// The rules in force, kind by kind.

import { describe } from "./describe.js";
import { h, patch } from "./dom.js";
import { kinds } from "./fields.js";
import { openForm } from "./form.js";
import { count } from "./format.js";
import { confirmEdit } from "./review.js";
import { badge, card, note, resourceLink, searchBox } from "./widgets.js";

const mostShown = 200;

export const rulesHeading = (current, ...more) =>
  h("div", { class: "heading" }, h("h1", null, "Rules"),
    h("div", { class: "segments" }, [["#/rules", "List"], ["#/yaml", "YAML"]].map(([href, text]) => h("a", { href, "aria-current": href === current && "page" }, text))),
    more);

export function rulesView() {
  const list = h("div", { class: "stack" });
  let q = "";
  let file;
  let editable;

  function item(rule) {
    const { resource, pattern, id, shadow, force } = rule.keys;
    const target = resource ?? pattern ?? "all inbound calls";
    const remove = () => confirmEdit(file, { kind: rule.kind, index: rule.index, delete: true },
      { title: `Delete this ${rule.kind} rule?`, text: `${target}: ${describe(rule)}`, action: "Delete", danger: true });
    return h("li", { "data-key": rule.index },
      h("span", { class: "target" }, resource === undefined ? [h("span", { class: "name" }, target), pattern && badge("", "pattern")] : resourceLink(String(resource))),
      h("span", { class: "grow" }, describe(rule), id && note(` · ${id}`)),
      force && badge(force === "open" ? "bad solid" : "warn", `Held ${force}`),
      shadow && badge("shadow", "Shadow"),
      h("span", { class: "actions" },
        h("a", { class: "muted", href: `#/yaml?line=${rule.line}` }, `line ${rule.line}`),
        editable && [
          h("button", { type: "button", "data-edit": rule.kind, "aria-label": `Edit the rule for ${target}`, onclick: () => openForm(file, rule) }, "Edit"),
          h("button", { type: "button", "data-delete": rule.kind, "aria-label": `Delete the rule for ${target}`, onclick: remove }, "Delete"),
        ]));
  }

  function section([kind, { title, about }]) {
    const all = file.rules.filter((rule) => rule.kind === kind);
    const matches = all.filter((rule) => JSON.stringify(Object.values(rule.keys)).toLowerCase().includes(q.toLowerCase()));
    const canAdd = editable && !(kind === "system" && all.length > 0);
    return card(title,
      [h("span", { class: "muted grow" }, about), canAdd && h("button", { type: "button", "data-add": kind, "aria-label": `Add a ${kind} rule`, onclick: () => openForm(file, { kind, keys: {} }) }, "Add")],
      h("ul", { class: "rows" }, matches.slice(0, mostShown).map(item),
        matches.length > mostShown && h("li", null, note(`${count(matches.length - mostShown)} more; search to find them`)),
        matches.length === 0 && h("li", null, note(all.length > 0 ? "None match" : "None"))));
  }

  const draw = () => patch(list, Object.entries(kinds).map(section));
  const search = searchBox("Search rules", q, (text) => {
    q = text;
    draw();
  });
  search.classList.add("end");

  return {
    title: "Rules", needsRules: true,
    element: h("div", { class: "stack" }, rulesHeading("#/rules", search), list),
    update(figures, rules) {
      if (rules === file) return;
      [file, editable] = [rules, figures.editable];
      draw();
    },
  };
}
