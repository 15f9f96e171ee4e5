// Package convert turns the JSON rules of Alibaba's Sentinel for Java, and of
// sentinel-golang, into sentinel.yaml.
package convert

import (
	"fmt"
	"slices"
	"strings"

	"github.com/sentinel/sentinel/internal/nearest"
	"github.com/sentinel/sentinel/runtime/rule"
)

// A kind is one list of rules in one of the Sentinels.
type kind struct {
	from, name string
	aka        []string                // other spellings, as fold gives them
	mark       string                  // a field that only this kind has
	convert    func(*record) rule.Rule // the result is ignored if the record is skipped
}

var kinds = []kind{
	{"java", "flow", nil, "", javaFlow},
	{"java", "degrade", []string{"circuitbreaker", "breaker", "defaultcircuitbreaker"}, "timeWindow", javaDegrade},
	{"java", "system", nil, "highestSystemLoad", javaSystem},
	{"java", "authority", nil, "", javaAuthority},
	{"java", "param-flow", hotParamNames, "paramIdx", javaParamFlow},
	{"java", "gw-flow", []string{"gateway", "gatewayflow"}, "resourceMode",
		noEquivalent("gateway rules have no equivalent; limit the route with a flow or hotParam rule")},
	{"java", "gw-api-group", []string{"gatewayapi", "gatewayapigroup", "apidefinition"}, "predicateItems",
		noEquivalent("API groups have no equivalent; give the routes one resource name, or match them with a pattern")},
	{"go", "flow", nil, "tokenCalculateStrategy", goFlow},
	{"go", "circuitbreaker", []string{"breaker", "degrade"}, "retryTimeoutMs", goBreaker},
	{"go", "hotspot", hotParamNames, "paramIndex", goHotspot},
	{"go", "isolation", []string{"concurrency"}, "", goIsolation},
	{"go", "system", nil, "triggerCount", goSystem},
}

var hotParamNames = []string{"paramflow", "param", "hotparam", "hotspot", "hotspotparam", "hotspotparamflow"}

func noEquivalent(reason string) func(*record) rule.Rule {
	return func(r *record) rule.Rule {
		r.skip("%s", reason)
		return nil
	}
}

// Kinds lists the kinds of rule in a dialect, "java" or "go". It returns nil
// for any other.
func Kinds(from string) []string {
	var names []string
	for _, k := range kinds {
		if strings.EqualFold(k.from, from) {
			names = append(names, k.name)
		}
	}
	return names
}

// Rules converts a JSON list of rules of one kind. Besides the names that
// [Kinds] gives, it accepts their usual spellings, such as ParamFlowRule.
//
// Whatever has no equivalent, or changes its meaning, gets a one-line note,
// which is also a comment in the YAML. The YAML always loads. An error means
// that the input is not such a list, and comes with no output.
func Rules(from, kind string, json []byte) (yaml []byte, notes []string, err error) {
	k, err := lookup(from, kind)
	if err != nil {
		return nil, nil, err
	}
	records, err := decode(json)
	if err != nil {
		return nil, nil, err
	}
	var out output
	shared := &list{kind: k, ids: map[string]bool{}, guarded: map[string]bool{}}
	for _, r := range records {
		r.list = shared
		converted := k.convert(r)
		if r.finish(converted); r.err != nil {
			return nil, nil, fmt.Errorf("%s: %w", r.label, r.err)
		}
		out.add(r, converted)
	}
	yaml, notes = out.render()
	if _, err := rule.Parse("", yaml); err != nil {
		return nil, nil, fmt.Errorf("the converted rules would not load: %w", err)
	}
	return yaml, notes, nil
}

func lookup(from, name string) (kind, error) {
	names := Kinds(from)
	if names == nil {
		return kind{}, fmt.Errorf("unknown dialect %q; want java or go", from)
	}
	for _, k := range kinds {
		if strings.EqualFold(k.from, from) && (fold(k.name) == fold(name) || slices.Contains(k.aka, fold(name))) {
			return k, nil
		}
	}
	if meant, ok := nearest.Name(name, names); ok {
		return kind{}, fmt.Errorf("unknown kind %q for %s; did you mean %s?", name, from, meant)
	}
	return kind{}, fmt.Errorf("unknown kind %q for %s; want one of %s", name, from, strings.Join(names, ", "))
}

// fold makes ParamFlowRule, param_flow and param-flow-rules the same.
func fold(name string) string {
	name = strings.NewReplacer("-", "", "_", "", " ", "").Replace(strings.ToLower(name))
	return strings.TrimSuffix(strings.TrimSuffix(name, "rules"), "rule")
}
