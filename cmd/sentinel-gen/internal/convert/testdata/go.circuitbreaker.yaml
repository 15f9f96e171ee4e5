# a breaker's window now slides, so calls on either side of the end of an interval count together
breaker:
  - {resource: slow, slowRatio: 0.5, slowerThan: 50ms, minCalls: 10, window: 5s, openFor: 3s}
  # rule 2 ("ratio"): while half-open, only the probes are admitted; with a probeNum, sentinel-golang admitted every call
  - {resource: ratio, errorRatio: 0.4, minCalls: 1, window: 1s, openFor: 250ms, probes: 3}
  - {resource: count, errorCount: 2, minCalls: 1, window: 1s, openFor: 3s}
  # rule 4 ("zero"): a threshold of 0 becomes errorCount: 1, which opens on any failure
  - {resource: zero, errorCount: 1, minCalls: 1, window: 1s, openFor: 3s}
  # rule 5 ("never-loaded"): not converted: statIntervalMs must be 1 or more, so Sentinel did not load it either: {"resource":"never-loaded","strategy":2,"threshold":2,"retryTimeoutMs":3000}
