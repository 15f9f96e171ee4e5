flow:
  - {resource: db, concurrency: 12}
  # rule 2 ("db"): the regex matched any part of a name and a pattern matches all of it, so it is wrapped in .*
  - {pattern: ".*(?:db).*", concurrency: 3}
  # rule 3 ("never-loaded"): not converted: threshold must be 1 or more, so Sentinel did not load it either: {"resource":"never-loaded","threshold":0}
