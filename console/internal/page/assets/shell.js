// What surrounds every view: the connection, the engine's troubles and the theme.

import { h, patch } from "./dom.js";
import { clock, count, plural } from "./format.js";
import { paused, setPaused } from "./poll.js";

const byId = (id) => document.getElementById(id);
let lastFigures;
let connection = "Connecting";

const notice = (tone, title, ...text) => h("p", { class: `notice ${tone}` }, h("strong", null, title), " ", text);

function showConnection(state = connection) {
  connection = state;
  const text = paused && state === "Live" ? "Paused" : state;
  byId("live").textContent = text;
  document.body.dataset.connection = text.toLowerCase();
}

export function showStatus(figures) {
  lastFigures = figures;
  const { status } = figures;
  showConnection("Live");
  byId("read-only").hidden = figures.editable;
  patch(byId("notices"),
    status.lastError && notice("bad", "The latest rules did not load.",
      status.loads > 0 ? "The earlier ones stay in force." : "No rules are in force.", h("samp", null, status.lastError)),
    status.storeError && notice("warn", "Cluster rules are on their local limits.", h("samp", null, status.storeError)),
    status.overflowed > 0 && notice("warn", "Some figures are merged.",
      "There are more resources, origins or entrances than the engine's caps allow. Rules are still enforced."));
  patch(byId("source"), [
    `${plural(status.rules, "rule")} in force${status.source ? ` from ${status.source}` : ""}`,
    status.loadedAt && `loaded at ${clock(status.loadedAt)}`,
    !status.savesTo && "changes are kept in memory only",
    status.forgottenValues > 0 && `${count(status.forgottenValues)} cold values forgotten`,
  ].filter(Boolean).join(" · "));
}

export function showFailure(error) {
  if (error.status === 401 || error.status === 403) {
    showConnection("Locked");
    patch(byId("notices"), error.status === 403 && notice("bad", "Access refused.", h("samp", null, error.message)));
    patch(byId("source"));
    return;
  }
  showConnection("Disconnected");
  patch(byId("notices"), notice("bad", "Disconnected.", error.message,
    lastFigures && ` The figures are from ${clock(lastFigures.time)}.`, !paused && " Trying again."));
}

// savesTo names where a change goes; "" is memory only.
export const savesTo = () => lastFigures?.status.savesTo ?? "";

let toastTimer;

export function toast(text) {
  byId("toast").textContent = text;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (byId("toast").textContent = ""), 6000);
}

byId("live").onclick = () => {
  setPaused(!paused);
  showConnection();
};

const themes = ["auto", "light", "dark"];

function setTheme(theme) {
  document.documentElement.dataset.theme = theme;
  byId("theme").textContent = `Theme: ${theme}`;
}

byId("theme").onclick = () => {
  const next = themes[(themes.indexOf(document.documentElement.dataset.theme) + 1) % themes.length];
  localStorage.setItem("sentinel theme", next);
  setTheme(next);
};
setTheme(localStorage.getItem("sentinel theme") ?? "auto");
