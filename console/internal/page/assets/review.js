// The dialog through which every change goes: it shows the diff, and saves it.

import { previewEdit, saveRules } from "./api.js";
import { diffView } from "./diff.js";
import { h, patch } from "./dom.js";
import { sentence } from "./format.js";
import { refresh } from "./poll.js";
import { savesTo, toast } from "./shell.js";

// propose resolves to {file, yaml}: the rules as they were read, and the text to put in their place.
export function openReview({ title, content, action, danger, propose, saved }) {
  const outcome = h("div", { class: "outcome", "aria-live": "polite" });
  const submit = h("button", { id: "save", class: danger ? "danger" : "primary" }, action);
  let round = 0;
  let saving = false;

  function fail(error) {
    const messages = error.errors?.length > 0 ? error.errors.map((e) => e.message) : [sentence(error.message)];
    if (error.status === 0 && saving) messages.push("The change may have been saved. Check the rules before you try again.");
    patch(outcome, h("div", { class: "notice bad" }, messages.map((text) => h("p", null, text)),
      error.status === 409 && h("a", { href: "#/yaml" }, "Open the YAML editor")));
  }

  async function preview() {
    if (saving || !dialog.open) return;
    const mine = ++round;
    try {
      const { file, yaml } = await propose();
      if (mine === round) patch(outcome, diffView(file.yaml, yaml));
    } catch (error) {
      if (mine === round) fail(error);
    }
  }

  async function onsubmit(event) {
    event.preventDefault();
    if (saving) return;
    round++;
    saving = true;
    submit.ariaBusy = "true";
    try {
      const { file, yaml } = await propose();
      const reply = await saveRules(file.version, yaml);
      saved?.(reply);
      dialog.close();
      toast(sentence(reply.message));
    } catch (error) {
      fail(error);
    }
    saving = false;
    submit.ariaBusy = null;
    refresh();
  }

  const dialog = h("dialog", { "aria-label": title }, h("form", { onsubmit },
    h("h2", null, title),
    h("div", { class: "content" }, content),
    outcome,
    h("footer", null,
      savesTo() ? h("span", { class: "muted grow" }, `Saves to ${savesTo()}`) : h("span", { class: "warn grow" }, "In memory only: lost on restart"),
      h("button", { type: "button", id: "cancel", onclick: () => dialog.close() }, "Cancel"), submit)));
  dialog.onclose = () => dialog.remove();
  document.body.append(dialog);
  dialog.showModal();
  return { preview };
}

// confirmEdit asks before it makes one ready-made edit.
export function confirmEdit(file, edit, { text, warning, ...options }) {
  openReview({
    ...options,
    content: [h("p", null, text), warning && h("p", { class: "notice warn" }, warning)],
    propose: async () => ({ file, yaml: (await previewEdit(file.version, edit)).yaml }),
  }).preview();
}
