flow:
  - {id: main, resource: plain, limit: 100}
  - {resource: queue, limit: 10, per: 1m, maxWait: 500ms}
  # rule 3 ("no-wait"): maxWait is 1ms in place of 0, which here would turn off the even spacing of calls
  - {resource: no-wait, limit: 10, maxWait: 1ms}
  - {resource: warm, limit: 10, warmUp: 10s, coldFactor: 4}
  # rule 5 ("brief"): warmUp is lengthened from 1s, as it cannot be shorter than per
  - {resource: brief, limit: 10, per: 5s, warmUp: 5s}
  # rule 6 ("memory"): limits that follow memory use have no equivalent; the limit stays at lowMemUsageThreshold, and no longer falls to 100
  - {resource: memory, limit: 1000}
  - {resource: read, limit: 5, relatedTo: write}
  # rule 8 ("^user|order$"): the regex matched any part of a name and a pattern matches all of it, so it is wrapped in .*
  - {pattern: ".*(?:^user|order$).*", limit: 1}
  - {pattern: '^user\.\w+$', limit: 1}
  # rule 10 ("custom"): not converted: controlBehavior 7 is none of the standard codes, 0 to 1: {"resource":"custom","threshold":1,"controlBehavior":7}
