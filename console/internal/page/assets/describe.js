// Says in a line what a rule does.

const ratio = (value) => `${Number((value * 100).toPrecision(6))}%`;
const some = (items) => (items.length > 6 ? `${items.slice(0, 6).join(", ")} and ${items.length - 6} more` : items.join(", "));
const bound = (k) => ("concurrency" in k ? `${k.concurrency} at once` : `${k.limit} per ${k.per ?? "second"}`);
const spacing = (k) => k.maxWait && `spaced evenly, waiting up to ${k.maxWait}`;
const fleet = (k) => k.cluster && `across the fleet${"localLimit" in k ? ` (${k.localLimit} each if cut off)` : ""}`;

export const hasThreshold = (k) => "errorRatio" in k || "errorCount" in k || "slowRatio" in k;

function threshold(k) {
  if ("errorRatio" in k) return `${ratio(k.errorRatio)} of calls fail`;
  return "errorCount" in k ? `${k.errorCount} calls fail` : `${ratio(k.slowRatio)} of calls take over ${k.slowerThan}`;
}

const phrases = {
  flow: (k) => [
    k.relatedTo ? `Refuses while ${k.relatedTo} is at ${bound(k)}` : `At most ${bound(k)}`,
    k.origin && `from ${k.origin}`,
    k.perOrigin && "for each origin",
    k.entrance && `under ${k.entrance}`,
    k.warmUp && `warming up over ${k.warmUp}`,
    spacing(k), fleet(k),
  ],
  breaker: (k) => (hasThreshold(k)
    ? [`Opens${k.openFor ? ` for ${k.openFor}` : ""} when ${threshold(k)}${k.window ? ` within ${k.window}` : ""}`]
    : ["Has no threshold"]),
  hotParam: (k) => [
    `At most ${bound(k)} for each ${k.param}`,
    k.burst && `with bursts of ${k.burst} more`,
    spacing(k), fleet(k),
    Object.keys(k.except ?? {}).length > 0 && `except ${some(Object.entries(k.except).map(([value, n]) => `${value} (${n})`))}`,
  ],
  authority: (k) => [k.allow ? `Lets in ${k.allow.length > 0 ? `only ${some(k.allow)}` : "nobody"}` : `Keeps out ${some(k.deny ?? []) || "nobody"}`],
  system: (k) => [`Sheds inbound calls above ${[
    "limit" in k && `${k.limit} per ${k.per ?? "second"}`,
    k.concurrency && `${k.concurrency} at once`,
    k.avgRT && `${k.avgRT} on average`,
    k.load && `load ${k.load}`,
    k.cpu && `${ratio(k.cpu)} CPU`,
  ].filter(Boolean).join(" or ")}`],
};

export const describe = ({ kind, keys }) => phrases[kind](keys).filter(Boolean).join(", ");
