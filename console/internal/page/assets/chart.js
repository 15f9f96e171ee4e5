// Draws the last minute as SVG.
//
// A series is {label, tone, values}, with `line` if it is not a bar, and `heights` if what is
// stacked differs from what is read out. A limit is {label, value, shadow}.

import { h, patch, svg } from "./dom.js";
import { clock, compact } from "./format.js";

// The second under way would always look like a drop, so only whole ones are drawn.
export const wholeSeconds = 59;
const seconds = [...Array(wholeSeconds).keys()];

// trafficSeries stacks to all calls, with what passed at the bottom, where a limit applies to it.
// Calls that failed, or that a shadow rule would refuse, are among those that passed.
export function trafficSeries({ passed, failed, blocked }, shadowed) {
  const failedPart = seconds.map((i) => Math.min(failed[i], passed[i]));
  const shadowPart = seconds.map((i) => Math.min(shadowed?.[i] ?? 0, passed[i] - failedPart[i]));
  return [
    { label: "Passed", tone: "passed", values: passed, heights: seconds.map((i) => passed[i] - failedPart[i] - shadowPart[i]) },
    { label: "Failed", tone: "failed", values: failed, heights: failedPart },
    shadowed && { label: "Shadow would refuse", tone: "shadowed", values: shadowed, heights: shadowPart },
    { label: "Refused", tone: "refused", values: blocked },
  ].filter(Boolean);
}

const height = (s, i) => (s.heights ?? s.values)[i] ?? 0;

function peak(series) {
  const stack = (i) => series.reduce((sum, s) => sum + (s.line ? 0 : height(s, i)), 0);
  return Math.max(...seconds.flatMap((i) => [stack(i), ...series.map((s) => height(s, i))]));
}

function plot(series, top, attributes, ...over) {
  const y = (value) => (100 - (100 * value) / top).toFixed(2);
  const floor = seconds.map(() => 0);
  const bars = (s) => seconds.map((i) => {
    const from = floor[i];
    floor[i] += height(s, i);
    return floor[i] > from ? `M${i + 0.12} ${y(from)}V${y(floor[i])}h.76V${y(from)}z` : "";
  });
  // A null leaves a gap in a line.
  const line = ({ values }) => seconds.map((i) =>
    values[i] === null ? "" : `${values[i - 1] == null ? "M" : "L"}${i + 0.5} ${y(values[i])}h0`);
  return svg("svg", { viewBox: `0 0 ${wholeSeconds} 100`, preserveAspectRatio: "none", ...attributes },
    series.map((s) => svg("path", { class: `${s.line ? "line" : "bars"} ${s.tone}`, d: (s.line ? line(s) : bars(s)).join("") })), over);
}

export function sparkline(figures) {
  const series = trafficSeries(figures);
  return plot(series, peak(series) || 1, { class: "sparkline", "aria-hidden": "true" });
}

// ticks gives round values from 0 to just above most.
function ticks(most, smallest) {
  const rough = Math.max(most / 4, smallest);
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((m) => m * power >= rough);
  return Array.from({ length: Math.floor(most / step) + 2 }, (_, i) => i * step);
}

// createChart returns {element, update({start, series, limits})}. Pointer or arrow keys pick a second to read.
export function createChart(title, { format = compact, smallest = 1 } = {}) {
  const legend = h("div", { class: "legend" });
  const canvas = svg("svg", { class: "canvas", tabindex: 0, role: "img", "aria-label": `${title}, over the last minute. Arrow keys pick a second.` });
  const element = h("section", { class: "card chart" }, h("header", null, h("h2", null, title), legend), canvas);
  let data;
  let picked = null;

  function draw() {
    const { start, series, limits = [] } = data;
    const highest = peak(series);
    // A limit far above the traffic would flatten it, so it is only named.
    const inRange = limits.filter((limit) => highest === 0 || limit.value <= 8 * highest);
    const marks = ticks(Math.max(highest, ...inRange.map((limit) => limit.value)), highest === 0 ? 1 : smallest);
    const top = marks.at(-1);
    const y = (value) => `${100 - (100 * value) / top}%`;
    const x = (i) => `${(100 * (i + 0.5)) / wholeSeconds}%`;
    const across = (value, kind) => svg("line", { class: kind, x1: 0, x2: "100%", y1: y(value), y2: y(value) });
    const time = (i) => Date.parse(start) + 1000 * i;
    const kind = (limit) => (limit.shadow ? "limit shadow" : "limit");

    patch(canvas,
      svg("g", null, marks.map((value) => [across(value, "grid"), svg("text", { x: -8, y: y(value), dy: 4, "text-anchor": "end" }, format(value))])),
      svg("g", null, seconds.filter((i) => time(i) % 20_000 === 0 && i > 3 && i < wholeSeconds - 4)
        .map((i) => svg("text", { x: x(i), y: "100%", dy: 18, "text-anchor": "middle" }, clock(time(i))))),
      plot(series, top, null, picked !== null && svg("rect", { class: "picked", x: picked, width: 1, height: 100 })),
      svg("g", null, inRange.map((limit) => across(limit.value, kind(limit)))));

    const at = picked ?? wholeSeconds - 1;
    patch(legend,
      picked !== null && h("span", null, clock(time(at))),
      series.map((s) => h("span", null, h("i", { class: s.tone }), `${s.label} `, h("b", null, s.values[at] === null ? "–" : format(s.values[at])))),
      limits.map((limit) => h("span", null, h("i", { class: kind(limit) }), `${limit.label} `, h("b", null, format(limit.value)),
        !inRange.includes(limit) && " (off the scale)")));
  }

  function pick(i) {
    picked = i === null ? null : Math.max(0, Math.min(wholeSeconds - 1, i));
    if (data) draw();
  }
  canvas.onpointermove = (event) => {
    const box = canvas.getBoundingClientRect();
    pick(Math.floor((wholeSeconds * (event.clientX - box.left)) / box.width));
  };
  canvas.onpointerleave = canvas.onblur = () => pick(null);
  canvas.onkeydown = (event) => {
    const move = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (move) pick((picked ?? wholeSeconds) + move);
  };

  return {
    element,
    update(next) {
      data = next;
      draw();
    },
  };
}
