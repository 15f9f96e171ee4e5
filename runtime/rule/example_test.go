package rule_test

import (
	"fmt"
	"time"

	"github.com/sentinel/sentinel/runtime/rule"
)

func ExampleParse() {
	file, err := rule.Parse("sentinel.yaml", []byte(`
flow:
  - {resource: report.export, limit: 5, per: 1d}
`))
	if err != nil {
		fmt.Println(err)
		return
	}
	fmt.Println(file.Flow[0].Limit, file.Flow[0].Per)
	// Output: 5 24h0m0s
}

func ExampleParse_mistakes() {
	_, err := rule.Parse("sentinel.yaml", []byte(`
flow:
  - {resource: user.get, limt: 100, per: 60}
breaker:
  - {resource: user.get, errorRatio: 50}
`))
	fmt.Println(err)
	// Output:
	// sentinel.yaml:3:26: unknown key "limt" in flow rule; did you mean "limit"?
	// sentinel.yaml:3:37: per needs a unit, such as 60s or 60ms
	// sentinel.yaml:5:26: errorRatio must be above 0 and at most 1, not 50; for 50% write 0.5
}

func ExampleSet_YAML() {
	rules := rule.Set{
		Flow:    []rule.Flow{{Resource: "user.get", Limit: 100, Per: time.Minute}},
		Breaker: []rule.Breaker{{Resource: "user.get", ErrorRatio: 0.5}},
	}
	if err := rules.Check(); err != nil {
		fmt.Println(err)
		return
	}
	fmt.Printf("%s", rules.YAML())
	// Output:
	// flow:
	//   - {resource: user.get, limit: 100, per: 1m}
	// breaker:
	//   - {resource: user.get, errorRatio: 0.5}
}
