// A resource's breakers, and the buttons that hold them. A hold is the rule's `force` key.

import { describe, hasThreshold } from "./describe.js";
import { h } from "./dom.js";
import { confirmEdit } from "./review.js";
import { badge, note } from "./widgets.js";

const tones = { closed: "good", open: "bad solid", "half-open": "warn solid" };

const actions = [
  { force: "open", label: "Hold open", effect: "The breaker will refuse every call until it is released." },
  { force: "closed", label: "Hold closed", effect: "The breaker will refuse no call, however many fail, until it is released." },
  { force: null, label: "Release", effect: "Calls will be refused only when they reach a threshold." },
];

export function breakerCard(name, breakers, file, editable) {
  function buttons(rule) {
    const { force = null, pattern, shadow } = rule?.keys ?? {};
    return editable && h("div", { class: "actions" }, actions.filter((a) => rule || a.force === "open").map((action) =>
      h("button", {
        type: "button", "data-force": action.force ?? "release", disabled: action.force === force,
        onclick: () => confirmEdit(file, edit(name, rule, action.force), {
          title: `${action.label}: ${pattern ?? name}`, action: action.label, danger: action.force === "open",
          text: shadow ? "This is a shadow rule, so it refuses nothing either way." : action.effect,
          warning: pattern && `This rule has a pattern, so the change affects every resource that matches it, not only ${name}.`,
        }),
      }, action.label)));
  }
  const item = ({ state, rule }) => h("li", { "data-key": rule.index }, h("h2", null, "Breaker"),
    badge(`${tones[state.breaker]} state`, rule.keys.force ? `held ${rule.keys.force}` : state.breaker),
    state.shadow && badge("shadow", "Shadow"),
    h("span", { class: "grow" }, describe(rule)), buttons(rule));

  return h("ul", { class: "card rows breakers" }, breakers.length > 0 ? breakers.map(item)
    : h("li", null, h("h2", null, "Breaker"), h("span", { class: "grow" }, note("None on this resource")), buttons()));
}

function edit(resource, rule, force) {
  if (!rule) return { kind: "breaker", set: { resource, force } };
  // A rule that does nothing but hold has no use once it is released.
  if (!force && !hasThreshold(rule.keys)) return { kind: "breaker", index: rule.index, delete: true };
  return { kind: "breaker", index: rule.index, set: { force } };
}
