// Every resource at a glance, trouble first.

import { createChart, sparkline, trafficSeries, wholeSeconds } from "./chart.js";
import { h, patch } from "./dom.js";
import { count, duration, percent, plural } from "./format.js";
import { refresh } from "./poll.js";
import { column, empty, figureCells, figureColumns, healthBadge, note, resourceLink, searchBox, table, tile, trafficTiles } from "./widgets.js";

const pageSize = 50;
const columns = [
  { title: "Resource", sort: "name" },
  { title: "State", sort: "health" },
  { title: "Last minute", kind: "trend" },
  { title: "Calls now", kind: "number now wide" },
  ...figureColumns,
];

// Kept across visits, so that coming back from a resource finds the list as it was.
const query = { q: "", sort: "health", order: "desc", offset: 0, limit: pageSize };

function ask(change) {
  Object.assign(query, { offset: 0 }, change);
  refresh();
}

export function overviewView() {
  const tiles = h("dl", { class: "tiles" });
  const chart = createChart("Calls per second, for the resources listed");
  const list = h("div");
  const pages = h("div", { class: "actions" });
  const search = searchBox("Search resources", query.q, (q) => ask({ q }));
  const element = h("div", { class: "stack" }, h("h1", { class: "unseen" }, "Overview"), tiles, chart.element,
    h("section", { class: "card" }, h("header", null, search, pages), list));

  function update({ summary, system, resources, matched }) {
    patch(tiles, trafficTiles(summary), troubleTile(summary), systemTiles(system));
    chart.element.hidden = resources.length === 0;
    chart.update(sumSeconds(resources));
    patch(pages, pager(matched));
    if (resources.length > 0) patch(list, table(columns.map(heading), resources.map(row), "resources"));
    else if (query.offset > 0) ask({});
    else if (summary.resources > 0) patch(list, empty("No resource matches", `None of the ${plural(summary.resources, "resource")} has “${query.q}” in its name.`));
    else patch(list, empty("No calls yet", "A resource appears here on its first call. Mark a function with ", h("code", null, "//sentinel:resource"), " and run ", h("code", null, "go generate"), "."));
  }
  return { title: "Overview", element, update, query: () => ({ parts: ["resources", "system"], ...query }) };
}

function troubleTile({ health, resources }) {
  const open = (health.open ?? 0) + (health.probing ?? 0);
  return tile("Breakers open", count(open), `of ${plural(resources, "resource")}`, open > 0 && "bad");
}

function systemTiles({ inbound, cpu, load, admitted }) {
  const shedding = admitted < 1;
  return [
    inbound.total.passed + inbound.total.blocked > 0 &&
      tile("Inbound", count(inbound.minute.passed), shedding ? `letting in ${percent(admitted, 1)}` : `${duration(inbound.minute.avgRTMs)} on average`, shedding && "warn"),
    cpu !== null && tile("CPU", percent(cpu, 1), load === null ? "of its share" : `load ${load.toFixed(2)}`),
    cpu === null && load !== null && tile("Load", load.toFixed(2), "one-minute average"),
  ];
}

// Resources are read one after another, so their minutes may start a second apart.
function sumSeconds(resources) {
  const start = resources[0]?.seconds.start ?? new Date(0).toISOString();
  const sum = { passed: Array(60).fill(0), failed: Array(60).fill(0), blocked: Array(60).fill(0) };
  for (const { seconds } of resources) {
    const shift = Math.round((Date.parse(seconds.start) - Date.parse(start)) / 1000);
    for (const [name, values] of Object.entries(sum)) values.forEach((_, i) => (values[i] += seconds[name][i - shift] ?? 0));
  }
  return { start, series: trafficSeries(sum) };
}

function heading({ title, sort, kind }) {
  if (!sort) return column(title, kind);
  const active = query.sort === sort;
  const descending = active ? query.order === "asc" : sort !== "name";
  return h("th", { scope: "col", class: kind, "aria-sort": active && `${query.order}ending` },
    h("button", { type: "button", "data-sort": sort, onclick: () => ask({ sort, order: descending ? "desc" : "asc" }) }, title));
}

const row = (resource) =>
  h("tr", { "data-key": resource.name, class: resource.health },
    h("th", { scope: "row" }, resourceLink(resource.name)),
    h("td", null, healthBadge(resource.health)),
    h("td", { class: "trend" }, sparkline(resource.seconds)),
    h("td", { class: "number now wide" }, count(resource.seconds.passed[wholeSeconds - 1] + resource.seconds.blocked[wholeSeconds - 1]), note("/s")),
    figureCells(resource));

function pager(matched) {
  if (matched <= pageSize) return note(`${plural(matched, "resource")}, over the last minute`);
  const last = Math.min(query.offset + pageSize, matched);
  return [
    note(`${count(query.offset + 1)}–${count(last)} of ${count(matched)}`),
    h("button", { type: "button", disabled: query.offset === 0, onclick: () => ask({ offset: Math.max(0, query.offset - pageSize) }) }, "Previous"),
    h("button", { type: "button", id: "next", disabled: last === matched, onclick: () => ask({ offset: last }) }, "Next"),
  ];
}
