package main

import (
	"fmt"
	"os"
)

// The edits lower these limits for a while, and never raise them past what loads expects.
const rules = `
flow:
  - {resource: rate, limit: %[1]d}
  - {resource: gauge, concurrency: %[2]d}
  - {resource: paced, limit: %[1]d, maxWait: 20ms}
  - {resource: warm, limit: %[1]d, warmUp: 5s}
  - {resource: origins, limit: %[1]d, perOrigin: true}
  - {resource: origins, limit: 1, origin: o1, shadow: true}
  - {resource: related, relatedTo: rate, limit: 100}
  - {pattern: 'many-.*', limit: 1}
breaker:
  - {resource: flaky, errorRatio: 0.2, window: 1s, openFor: 300ms, probes: 2}
  - {resource: flaky, slowRatio: 0.9, slowerThan: 1ms, shadow: true}
hotParam:
  - {resource: values, param: id, limit: %[1]d, maxKeys: 200}
  - {resource: values, param: id, concurrency: %[2]d, maxKeys: 200}
authority:
  - {resource: private, allow: [hot]}
system: {limit: %[1]d, concurrency: %[2]d, avgRT: 1s, load: 100, cpu: 0.99}
`

// edit makes the nth change to the rules file: in place or by renaming, and
// every third time for the worse.
func edit(path string, n int) {
	doc := fmt.Sprintf(rules, mostPerSecond-n%4*20, mostInFlight-n%2)
	switch n % 9 {
	case 2:
		doc = ""
	case 5:
		doc += "flwo: []"
	case 8:
		expect(os.Remove(path) == nil, "removing the rules")
		return
	}
	if n%2 == 0 {
		expect(os.WriteFile(path, []byte(doc), 0o644) == nil, "writing the rules")
		return
	}
	expect(os.WriteFile(path+"~", []byte(doc), 0o644) == nil && os.Rename(path+"~", path) == nil, "replacing the rules")
}
