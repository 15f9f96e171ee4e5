// The form that adds or changes one rule, showing what it does to the file as you type.

import { getFigures, getRules, previewEdit } from "./api.js";
import { h, patch } from "./dom.js";
import { kinds } from "./fields.js";
import { createInput } from "./input.js";
import { openReview } from "./review.js";

const naming = new Set(["resource", "pattern"]);
const isShown = (field) => !field.element.closest("[hidden]");

// openForm changes a rule of the file, or adds one if it has no index.
export function openForm(file, rule) {
  const adding = rule.index === undefined;
  const body = h("div", { class: "fields" });
  const names = h("datalist", { id: "resource-names" });
  let { kind, index } = rule;
  let inputs;
  let timer;

  function input(key, keys) {
    inputs.set(key, createInput(key, keys[key]));
    return inputs.get(key).element;
  }

  function choice({ label, options }, keys) {
    const groups = Object.entries(options).map(([name, members]) =>
      ({ name, used: members.some((key) => key in keys), element: h("div", { class: "fields" }, members.map((key) => input(key, keys))) }));
    const choose = (chosen) => groups.forEach((group) => (group.element.hidden = group !== chosen));
    const first = groups.find((group) => group.used) ?? groups[0];
    choose(first);
    return [radios(label, groups.map((group) => [group.name, group === first, () => choose(group)])), groups.map((group) => group.element)];
  }

  function layOut(keys) {
    inputs = new Map();
    const { main, more } = kinds[kind];
    body.replaceChildren(...[
      main.map((item) => (item.options ? choice(item, keys) : input(item, keys))),
      input("shadow", keys),
      h("details", { open: more.some((key) => key in keys) }, h("summary", null, "More options"), h("div", { class: "fields" }, more.map((key) => input(key, keys)))),
    ].flat(Infinity));
  }

  // Only what was touched is sent, so the rest keeps its spelling.
  function edit() {
    const set = {};
    for (const [key, field] of inputs) {
      const written = !adding && key in rule.keys;
      const value = isShown(field) ? field.read() : null;
      if (written ? field.changed() || !isShown(field) : value !== null) set[key] = value;
    }
    return { kind, index, set };
  }

  function mark(errors) {
    for (const [key, { input }] of inputs) {
      input.ariaInvalid = errors.some((error) => error.key === key) ? "true" : null;
      if (input.ariaInvalid) input.closest("details")?.setAttribute("open", "");
    }
  }

  // If the file has changed but this rule has not, the form carries on from the new file.
  async function rebase(stale) {
    const latest = await getRules();
    const same = latest.rules.find((r) => r.kind === kind && JSON.stringify(r.keys) === JSON.stringify(rule.keys));
    if (latest.version === stale.version || (!adding && !same)) return false;
    [file, index] = [latest, adding ? undefined : same.index];
    return true;
  }

  async function propose() {
    clearTimeout(timer);
    const base = file;
    try {
      const { yaml } = await previewEdit(base.version, edit());
      mark([]);
      return { file: base, yaml };
    } catch (error) {
      if (error.status === 412 && (await rebase(base))) return propose();
      mark(error.errors ?? []);
      throw error;
    }
  }

  const addable = Object.keys(kinds).filter((k) => k !== "system" || !file.rules.some((r) => r.kind === k));
  const kindChoice = adding && radios("Kind", addable.map((k) => [kinds[k].title, k === kind, () => {
    const resource = inputs.get("resource")?.read() ?? rule.keys.resource;
    kind = k;
    layOut(resource ? { resource } : {});
  }]));
  layOut(rule.keys);
  const oninput = ({ target }) => {
    if (target.list) suggest(names, target.value);
    clearTimeout(timer);
    timer = setTimeout(review.preview, 500);
  };
  const review = openReview({
    title: adding ? "Add a rule" : `Edit ${kind} rule`, action: "Save", propose,
    content: h("div", { class: "fields", oninput }, kindChoice, body, names),
  });
  // Past the rule's name, if it has one, to what is likely to change.
  const { input: first } = [...inputs].find(([key, field]) => isShown(field) && !(naming.has(key) && key in rule.keys))[1];
  first.focus();
  first.select();
  suggest(names, "");
}

const radios = (label, options) =>
  h("div", { class: "choice", role: "radiogroup", "aria-label": label }, h("span", null, label),
    h("div", { class: "segments" }, options.map(([name, checked, onchange]) =>
      h("label", null, h("input", { type: "radio", name: label, value: name, checked, onchange }), name))));

async function suggest(list, q) {
  // Suggestions are a nicety; the page reports a lost connection elsewhere.
  const figures = await getFigures({ parts: "resources", q, sort: "name", limit: 20 }).catch(() => null);
  if (figures) patch(list, figures.resources.map(({ name }) => h("option", { value: name })));
}
