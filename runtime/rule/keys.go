package rule

import "time"

// This file is the format of sentinel.yaml. The reader, the checks, the writer
// and the schema all work from its tables, in which keys stand in the order
// they are written in.

var sections = []section{flowKind, breakerKind, hotParamKind, authorityKind, systemKind}

var flowKind = &kind[Flow]{
	about: about{
		name: string(KindFlow),
		doc:  "Limits on the rate of calls to a resource, or on how many run at once.",
		aka:  []string{"isolation", "rateLimit"},
	},
	get: func(s *Set) []Flow { return s.Flow },
	put: func(s *Set, rules []Flow) { s.Flow = rules },
	id:  func(r *Flow) string { return r.ID },
	keys: []key[Flow]{
		field(idKey, name, func(r *Flow) *string { return &r.ID }),
		field(resourceKey, name, func(r *Flow) *string { return &r.Resource }),
		field(patternKey, pattern, func(r *Flow) *string { return &r.Pattern }),
		field(limitKey, limit, func(r *Flow) *float64 { return &r.Limit }).
			setIf(func(r *Flow) bool { return r.Limit != 0 || r.Concurrency == 0 }),
		field(perKey, period, func(r *Flow) *time.Duration { return &r.Per }),
		field(concurrencyKey, whole(0, maxCount), func(r *Flow) *int { return &r.Concurrency }),
		field(about{
			name: "origin", excludes: []string{"perOrigin"}, aka: []string{"limitApp"},
			doc: "Count only the calls that come from this origin.",
		}, name, func(r *Flow) *string { return &r.Origin }),
		field(about{
			name: "perOrigin",
			doc:  "Give each origin that no rule names its own limit. Calls with no origin are not counted.",
		}, flag, func(r *Flow) *bool { return &r.PerOrigin }),
		field(about{
			name: "entrance", aka: []string{"context"},
			doc: "Count only the calls made under this entrance.",
		}, name, func(r *Flow) *string { return &r.Entrance }),
		field(about{
			name: "relatedTo", excludes: []string{"perOrigin", "warmUp", "maxWait", "cluster"}, aka: []string{"refResource"},
			doc: "Refuse calls while this other resource is at the limit.",
		}, name, func(r *Flow) *string { return &r.RelatedTo }),
		field(about{
			name: "warmUp", needs: "limit", aka: []string{"warmUpPeriodSec"},
			doc: "After a quiet spell, take this long to climb to the full limit. At least as long as per.",
		}, span, func(r *Flow) *time.Duration { return &r.WarmUp }),
		field(about{
			name: "coldFactor", needs: "warmUp", byDefault: defaultColdFactor, aka: []string{"warmUpColdFactor"},
			doc: "A cold resource starts at the limit divided by this.",
		}, above(1), func(r *Flow) *float64 { return &r.ColdFactor }),
		field(maxWaitKey, wait, func(r *Flow) *time.Duration { return &r.MaxWait }),
		field(clusterKey("warmUp", "maxWait"), flag, func(r *Flow) *bool { return &r.Cluster }),
		field(localLimitKey, optional(limit), func(r *Flow) **float64 { return &r.LocalLimit }),
		field(shadowKey, flag, func(r *Flow) *bool { return &r.Shadow }),
	},
	choices: []choice{target, rateOrConcurrency},
	verify:  verifyFlow,
}

var breakerKind = &kind[Breaker]{
	about: about{
		name: string(KindBreaker),
		doc:  "Circuit breakers, which refuse calls to a resource for a while after too many failed or were slow.",
		aka:  []string{"degrade", "circuitBreaker"},
	},
	get: func(s *Set) []Breaker { return s.Breaker },
	put: func(s *Set, rules []Breaker) { s.Breaker = rules },
	id:  func(r *Breaker) string { return r.ID },
	keys: []key[Breaker]{
		field(idKey, name, func(r *Breaker) *string { return &r.ID }),
		field(resourceKey, name, func(r *Breaker) *string { return &r.Resource }),
		field(patternKey, pattern, func(r *Breaker) *string { return &r.Pattern }),
		field(about{
			name: "errorRatio", aka: []string{"threshold", "failureRate"},
			doc: "Open when this share of the calls in the window failed: 0.5 is half.",
		}, share, func(r *Breaker) *float64 { return &r.ErrorRatio }),
		field(about{
			name: "errorCount", aka: []string{"count"},
			doc: "Open when this many calls in the window failed.",
		}, count, func(r *Breaker) *int { return &r.ErrorCount }),
		field(about{
			name: "slowRatio", needs: "slowerThan", aka: []string{"slowRatioThreshold"},
			doc: "Open when this share of the calls in the window was slow: 0.5 is half.",
		}, share, func(r *Breaker) *float64 { return &r.SlowRatio }),
		field(about{
			name: "slowerThan", needs: "slowRatio", aka: []string{"maxAllowedRtMs"},
			doc: "A call that takes longer than this is slow.",
		}, span, func(r *Breaker) *time.Duration { return &r.SlowerThan }),
		field(about{
			name: "minCalls", byDefault: defaultMinCalls, aka: []string{"minRequestAmount"},
			doc: "Stay closed while the window holds fewer calls than this.",
		}, count, func(r *Breaker) *int { return &r.MinCalls }),
		field(about{
			name: "window", byDefault: formatDuration(defaultWindow), aka: []string{"statIntervalMs"},
			doc: "How far back calls count.",
		}, period, func(r *Breaker) *time.Duration { return &r.Window }),
		field(about{
			name: "openFor", byDefault: formatDuration(defaultOpenFor), aka: []string{"timeWindow", "retryTimeoutMs"},
			doc: "How long to refuse calls before trying one.",
		}, span, func(r *Breaker) *time.Duration { return &r.OpenFor }),
		field(about{
			name: "probes", byDefault: defaultProbes, aka: []string{"probeNum"},
			doc: "How many trial calls must succeed to close the breaker.",
		}, count, func(r *Breaker) *int { return &r.Probes }),
		field(about{
			name: "force",
			doc:  "Hold the breaker open (refuse every call) or closed (refuse none).",
		}, force, func(r *Breaker) *Force { return &r.Force }),
		field(shadowKey, flag, func(r *Breaker) *bool { return &r.Shadow }),
	},
	choices: []choice{target, {among: []string{"errorRatio", "errorCount", "slowRatio"}, unless: "force"}},
}

var hotParamKind = &kind[HotParam]{
	about: about{
		name: string(KindHotParam),
		doc:  "Limits for each value of a parameter, such as each user or tenant.",
		aka:  []string{"paramFlow", "hotspot"},
	},
	get: func(s *Set) []HotParam { return s.HotParam },
	put: func(s *Set, rules []HotParam) { s.HotParam = rules },
	id:  func(r *HotParam) string { return r.ID },
	keys: []key[HotParam]{
		field(idKey, name, func(r *HotParam) *string { return &r.ID }),
		field(resourceKey, name, func(r *HotParam) *string { return &r.Resource }),
		field(patternKey, pattern, func(r *HotParam) *string { return &r.Pattern }),
		field(about{
			name: "param", aka: []string{"paramIdx", "paramIndex", "paramKey"},
			doc: "The parameter whose values are limited, as written in the directive's params=.",
		}, name, func(r *HotParam) *string { return &r.Param }),
		field(limitKey, limit, func(r *HotParam) *float64 { return &r.Limit }).
			setIf(func(r *HotParam) bool { return r.Limit != 0 || r.Concurrency == 0 }),
		field(perKey, period, func(r *HotParam) *time.Duration { return &r.Per }),
		field(concurrencyKey, concurrency, func(r *HotParam) *int { return &r.Concurrency }),
		field(about{
			name: "burst", needs: "limit", excludes: []string{"maxWait"}, byDefault: 0, aka: []string{"burstCount"},
			doc: "How far a value that has been quiet may go beyond the limit.",
		}, whole(0, maxLimit).offAt(schema{"const": 0}), func(r *HotParam) *int { return &r.Burst }),
		field(maxWaitKey, wait, func(r *HotParam) *time.Duration { return &r.MaxWait }),
		field(about{
			name: "except", aka: []string{"paramFlowItemList", "specificItems", "exceptions"},
			doc: "Values with a limit or concurrency of their own, such as {admin: 1000, 42: 0}.",
		}, exceptions, func(r *HotParam) *map[string]float64 { return &r.Except }),
		field(about{
			name: "maxKeys", byDefault: defaultMaxKeys, aka: []string{"paramsMaxCapacity"},
			doc: "How many values to remember. Past that, the coldest are forgotten.",
		}, count, func(r *HotParam) *int { return &r.MaxKeys }),
		field(clusterKey("burst", "maxWait"), flag, func(r *HotParam) *bool { return &r.Cluster }),
		field(localLimitKey, optional(limit), func(r *HotParam) **float64 { return &r.LocalLimit }),
		field(shadowKey, flag, func(r *HotParam) *bool { return &r.Shadow }),
	},
	choices: []choice{target, {among: []string{"param"}}, rateOrConcurrency},
	verify:  verifyHotParam,
}

var authorityKind = &kind[Authority]{
	about: about{
		name: string(KindAuthority),
		doc:  "Which origins may call a resource. An origin is what the caller claims, so this is not authentication.",
	},
	get: func(s *Set) []Authority { return s.Authority },
	put: func(s *Set, rules []Authority) { s.Authority = rules },
	id:  func(r *Authority) string { return r.ID },
	keys: []key[Authority]{
		field(idKey, name, func(r *Authority) *string { return &r.ID }),
		field(resourceKey, name, func(r *Authority) *string { return &r.Resource }),
		field(patternKey, pattern, func(r *Authority) *string { return &r.Pattern }),
		field(about{
			name: "allow", aka: []string{"limitApp", "allowList", "whitelist"},
			doc: "Admit only these origins, and so no call without one.",
		}, origins, func(r *Authority) *[]string { return &r.Allow }),
		field(about{
			name: "deny", aka: []string{"denyList", "blacklist"},
			doc: "Refuse these origins.",
		}, origins, func(r *Authority) *[]string { return &r.Deny }),
		field(shadowKey, flag, func(r *Authority) *bool { return &r.Shadow }),
	},
	choices: []choice{target, {among: []string{"allow", "deny"}}},
}

var systemKind = &kind[System]{
	about: about{
		name: string(KindSystem),
		doc:  "Thresholds over all inbound calls, which protect the process as a whole.",
	},
	single: true,
	get: func(s *Set) []System {
		if s.System == nil {
			return nil
		}
		return []System{*s.System}
	},
	put: func(s *Set, rules []System) { s.System = &rules[0] },
	id:  func(r *System) string { return r.ID },
	keys: []key[System]{
		field(idKey, name, func(r *System) *string { return &r.ID }),
		field(about{
			name: "pattern",
			doc:  "Apply only to the inbound resources whose whole name matches this RE2 expression.",
		}, pattern, func(r *System) *string { return &r.Pattern }),
		field(limitKey, optional(limit), func(r *System) **float64 { return &r.Limit }),
		field(perKey, period, func(r *System) *time.Duration { return &r.Per }),
		field(concurrencyKey, concurrency, func(r *System) *int { return &r.Concurrency }),
		field(about{
			name: "avgRT",
			doc:  "Shed calls while the mean response time is above this.",
		}, span, func(r *System) *time.Duration { return &r.AvgRT }),
		field(about{
			name: "load", aka: []string{"highestSystemLoad"},
			doc: "Shed calls beyond the estimated capacity while the one-minute load average is above this.",
		}, above(0), func(r *System) *float64 { return &r.Load }),
		field(about{
			name: "cpu", aka: []string{"highestCpuUsage"},
			doc: "Shed calls while more than this share of the available CPU is in use: 0.8 is 80%.",
		}, share, func(r *System) *float64 { return &r.CPU }),
		field(shadowKey, flag, func(r *System) *bool { return &r.Shadow }),
	},
	choices: []choice{{among: []string{"limit", "concurrency", "avgRT", "load", "cpu"}, several: true}},
	verify:  verifySystem,
}

// Keys and choices that several kinds share.
var (
	target            = choice{among: []string{"resource", "pattern"}}
	rateOrConcurrency = choice{among: []string{"limit", "concurrency"}}

	idKey = about{
		name: "id",
		doc:  "Names the rule in errors and across edits. Unique in the file.",
	}
	resourceKey = about{
		name: "resource", aka: []string{"name"},
		doc: "The name of the resource that the rule guards.",
	}
	patternKey = about{
		name: "pattern", aka: []string{"regex"},
		doc: "In place of resource: an RE2 expression for the whole name. Each match has its own counters.",
	}
	shadowKey = about{
		name: "shadow", aka: []string{"dryRun"},
		doc: "Count and log what the rule would refuse, and refuse nothing.",
	}
	limitKey = about{
		name: "limit", aka: []string{"count", "threshold", "qps", "rps", "rate"},
		doc: "The most calls, by weight, admitted in any span of length per. 0 refuses all; a fraction stretches the span.",
	}
	perKey = about{
		name: "per", needs: "limit", byDefault: formatDuration(defaultPer),
		aka: []string{"statIntervalInMs", "durationInSec", "interval", "period", "window"},
		doc: "The span that limit applies to, such as 500ms, 1m or 7d.",
	}
	concurrencyKey = about{
		name: "concurrency", aka: []string{"maxThread"},
		doc: "The most calls in flight at once.",
	}
	maxWaitKey = about{
		name: "maxWait", needs: "limit", aka: []string{"maxQueueingTimeMs"},
		doc: "Space calls evenly, and refuse at once a call that would wait longer than this.",
	}
	localLimitKey = about{
		name: "localLimit", needs: "cluster",
		doc: "Each instance's own limit while the shared store is away. The default is limit.",
	}
)

func clusterKey(excludes ...string) about {
	return about{
		name: "cluster", needs: "limit", excludes: excludes, aka: []string{"clusterMode"},
		doc: "Share the limit among all instances, through the engine's shared store.",
	}
}
