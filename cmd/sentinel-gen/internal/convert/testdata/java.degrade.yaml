# a breaker's window now slides, so calls on either side of the end of an interval count together
breaker:
  - {resource: slow, slowRatio: 1, slowerThan: 50ms, minCalls: 5, window: 1s, openFor: 10s}
  # rule 2 ("half-slow"): a response time of 0 becomes 1ms, the least that Sentinel measured
  # rule 2 ("half-slow"): opens when the share of slow calls reaches 0.5 (>=); Sentinel opened only above it (>)
  - {resource: half-slow, slowRatio: 0.5, slowerThan: 1ms, minCalls: 5, window: 1s, openFor: 10s}
  # rule 3 ("any-slow"): a ratio of 0 becomes one in a million, which opens on any slow call
  - {resource: any-slow, slowRatio: 0.000001, slowerThan: 200ms, minCalls: 5, window: 1s, openFor: 10s}
  # rule 4 ("ratio"): opens when the share of failures reaches 0.5 (>=); Sentinel opened only above it (>)
  - {id: degrade-1, resource: ratio, errorRatio: 0.5, minCalls: 4, window: 30s, openFor: 1m30s}
  # rule 5 ("all"): opens when every call fails (>=); in Sentinel a ratio of 1 could never be exceeded (>), so it never opened
  - {resource: all, errorRatio: 1, minCalls: 5, window: 1s, openFor: 10s}
  # rule 6 ("any"): a threshold of 0 becomes errorCount: 1, which opens on any failure
  - {resource: any, errorCount: 1, minCalls: 5, window: 1s, openFor: 10s}
  # rule 7 ("percent"): not converted: errorRatio must be above 0 and at most 1, not 50; for 50% write 0.5: {"resource":"percent","grade":1,"count":50,"timeWindow":10}
  # rule 8 ("count"): errorCount is 3, as it opens on reaching that (>=) where Sentinel opened above 2 (>)
  # rule 8 ("count"): limitApp "web" is left out; Sentinel ignored it in this rule too
  - {resource: count, errorCount: 3, minCalls: 1, window: 1s, openFor: 10s}
  # rule 9 ("*"): a default rule for * becomes a pattern, which also covers the resources that have a breaker of their own
  # rule 9 ("*"): errorCount is 10, as it opens on reaching that (>=) where Sentinel opened above 9 (>)
  - {pattern: ".*", errorCount: 10, minCalls: 5, window: 1s, openFor: 10s}
  # rule 10 ("never-loaded"): not converted: timeWindow must be 1 or more, so Sentinel did not load it either: {"resource":"never-loaded","grade":2,"count":2}
