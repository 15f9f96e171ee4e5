# each value's limit now holds over any span of length per, where Sentinel refilled a bucket once a period
hotParam:
  # rule 1 ("rate"): paramIndex 1 needs a name: replace arg1 with one from the directive's params= (a string, integer or bool); until then the rule limits nothing
  # rule 1 ("rate"): the exception of 7 for "1.5" is left out: a parameter cannot be a floating-point number
  - {resource: rate, param: arg1, limit: 50, per: 1m, burst: 5, except: {9: 0, false: 7, "vip: 1": 500}, maxKeys: 2000}
  # rule 2 ("threads"): param is the paramKey, which the directive's params= must declare; sentinel-golang's JSON reader dropped that key and used paramIndex 0
  - {resource: threads, param: tenant, concurrency: 2}
  # rule 3 ("closed"): paramIndex 0 needs a name: replace arg0 with one from the directive's params= (a string, integer or bool); until then the rule limits nothing
  # rule 3 ("closed"): a concurrency of 0 becomes limit: 0, so any exceptions are now rates per second
  - {resource: closed, param: arg0, limit: 0}
  # rule 4 ("queue"): paramIndex 0 needs a name: replace arg0 with one from the directive's params= (a string, integer or bool); until then the rule limits nothing
  - {resource: queue, param: arg0, limit: 10, maxWait: 200ms}
  # rule 5 ("never-loaded"): not converted: durationInSec must be 1 or more, so Sentinel did not load it either: {"resource":"never-loaded","metricType":1,"threshold":10}
