// What the form asks for each kind of rule. `main` holds keys, and choices between groups of keys.

const target = { label: "Applies to", options: { "One resource": ["resource"], "A pattern": ["pattern"] } };
const bound = { label: "Bounded by", options: { Rate: ["limit", "per"], Concurrency: ["concurrency"] } };

export const kinds = {
  flow: {
    title: "Flow", about: "Limits the rate of calls, or how many run at once",
    main: [target, bound],
    more: ["origin", "entrance", "relatedTo", "maxWait", "warmUp", "coldFactor", "perOrigin", "cluster", "localLimit", "id"],
  },
  breaker: {
    title: "Breaker", about: "Refuses calls for a while after too many fail or are slow",
    main: [target, { label: "Opens on", options: { "Error ratio": ["errorRatio"], "Error count": ["errorCount"], "Slow calls": ["slowRatio", "slowerThan"] } }, "window", "openFor"],
    more: ["minCalls", "probes", "force", "id"],
  },
  hotParam: {
    title: "Hot parameter", about: "Limits calls for each value of a parameter",
    main: [target, "param", bound],
    more: ["except", "burst", "maxWait", "maxKeys", "id", "cluster", "localLimit"],
  },
  authority: {
    title: "Authority", about: "Admits calls by the origin that they claim",
    main: [target, { label: "List", options: { Allow: ["allow"], Deny: ["deny"] } }],
    more: ["id"],
  },
  system: {
    title: "System", about: "Sheds inbound calls when the whole process is overloaded",
    main: ["limit", "per", "concurrency", "avgRT", "cpu", "load"],
    more: ["pattern", "id"],
  },
};

// Each key's type, its help, and its default if it has one.
export const fields = {
  resource: ["text", "The name given in the directive"],
  pattern: ["text", "RE2, for the whole name; each match counts apart"],
  id: ["text", "Names the rule in errors and across edits"],
  shadow: ["bool", "Count and log what the rule would refuse, and refuse nothing"],
  limit: ["number", "Calls let through in each period; 0 refuses all"],
  per: ["text", "The period, such as 500ms or 1m", "1s"],
  concurrency: ["number", "Calls that may run at once"],
  origin: ["text", "Count only calls from this origin"],
  perOrigin: ["bool", "Give each origin its own limit"],
  entrance: ["text", "Count only calls under this entrance"],
  relatedTo: ["text", "Refuse while this other resource is at the limit"],
  warmUp: ["text", "Time to climb to the limit from cold, such as 30s"],
  coldFactor: ["number", "How many times lower the limit starts", "3"],
  maxWait: ["text", "Space calls evenly; the longest that one may wait"],
  cluster: ["bool", "Share the limit among all instances"],
  localLimit: ["number", "Each instance's limit while the store is away"],
  errorRatio: ["number", "Share of calls that fail, up to 1"],
  errorCount: ["number", "Number of calls that fail"],
  slowRatio: ["number", "Share of calls that are slow, up to 1"],
  slowerThan: ["text", "What counts as slow, such as 200ms"],
  minCalls: ["number", "Stay closed on fewer calls than this", "5"],
  window: ["text", "How far back calls count", "10s"],
  openFor: ["text", "Time from opening to the first probe", "5s"],
  probes: ["number", "Good trial calls that close it", "1"],
  force: ["force", "Hold the breaker in one state"],
  param: ["text", "As written in the directive's params="],
  burst: ["number", "Calls allowed beyond the limit", "0"],
  except: ["pairs", "Values with a limit of their own, one “value: limit” a line"],
  maxKeys: ["number", "Values remembered", "100000"],
  allow: ["list", "One origin a line. All others are refused, so an empty list refuses every call"],
  deny: ["list", "One origin a line"],
  avgRT: ["text", "Mean response time, such as 250ms"],
  cpu: ["number", "Share of the CPU, up to 1"],
  load: ["number", "One-minute load average"],
};
