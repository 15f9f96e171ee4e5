package convert_test

import (
	"flag"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/sentinel/sentinel/cmd/sentinel-gen/internal/convert"
	"github.com/sentinel/sentinel/runtime/rule"
)

var update = flag.Bool("update", false, "rewrite the YAML files in testdata")

func eachKind(do func(from, kind, path string)) {
	for _, from := range []string{"java", "go"} {
		for _, kind := range convert.Kinds(from) {
			do(from, kind, "testdata/"+from+"."+kind)
		}
	}
}

// accounted checks that the YAML loads, and that its comments are the notes.
func accounted(t *testing.T, yaml []byte, notes []string) rule.Set {
	t.Helper()
	file, err := rule.Parse("out.yaml", yaml)
	require.NoError(t, err)
	var comments []string
	for line := range strings.SplitSeq(string(yaml), "\n") {
		if comment, ok := strings.CutPrefix(strings.TrimLeft(line, " "), "# "); ok {
			comments = append(comments, comment)
		}
	}
	require.Equal(t, notes, comments)
	return file.Set
}

func TestEveryKind(t *testing.T) {
	eachKind(func(from, kind, path string) {
		t.Run(from+"/"+kind, func(t *testing.T) {
			input, err := os.ReadFile(path + ".json")
			require.NoError(t, err)
			yaml, notes, err := convert.Rules(from, kind, input)
			require.NoError(t, err)
			accounted(t, yaml, notes)
			if *update {
				require.NoError(t, os.WriteFile(path+".yaml", yaml, 0o644))
			}
			want, err := os.ReadFile(path + ".yaml")
			require.NoError(t, err)
			assert.Equal(t, string(want), string(yaml))
		})
	})
}

func TestInputsAsSaved(t *testing.T) {
	const clean = `[{"resource": "café", "count": 5}]`
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	require.NoError(t, err)
	for _, input := range []string{
		clean, "\ufeff" + clean + "\r\n", utf16,
		`{"resource": "caf\u00e9", "count": 5}`,
		`[{"Resource": "café", "COUNT": "5", "refResource": null, "clusterMode": "false"}]`,
	} {
		yaml, notes, err := convert.Rules("java", "flow", []byte(input))
		require.NoError(t, err, input)
		assert.Equal(t, "flow:\n  - {resource: \"café\", limit: 5}\n", string(yaml), input)
		assert.Empty(t, notes, input)
	}
}

func TestKindSpellings(t *testing.T) {
	for from, kinds := range map[string][]string{
		"java": {"FlowRule", "flow-rules", "paramFlow", "ParamFlowRule", "param_flow", "hotParam", "breaker", "GatewayFlowRule"},
		"Go":   {"circuit-breaker", "degrade", "hotSpot", "param-flow"},
	} {
		for _, kind := range kinds {
			yaml, _, err := convert.Rules(from, kind, []byte("[]"))
			require.NoError(t, err)
			assert.Equal(t, "{}\n", string(yaml))
		}
	}
	assert.Nil(t, convert.Kinds("rust"))
}

func TestRefusedInput(t *testing.T) {
	for _, c := range []struct{ from, kind, input, want string }{
		{"rust", "flow", `[]`, `unknown dialect "rust"; want java or go`},
		{"java", "degrode", `[]`, `did you mean degrade?`},
		{"go", "authority", `[]`, `want one of flow, circuitbreaker, hotspot, isolation, system`},
		{"java", "flow", " \n", `the input is empty`},
		{"java", "flow", "[\n{\"count\": 1,}\n]", `line 2: not valid JSON`},
		{"java", "flow", "[]\n[]", `line 2: not valid JSON`},
		{"java", "flow", "[\"caf\xe9\"]", `save it as UTF-8`},
		{"java", "flow", `null`, `want a JSON list of rules, not null`},
		{"java", "flow", `[null]`, `rule 1: must be an object, not null`},
		{"java", "flow", `[{"resource": "a", "count": "NaN"}]`, `rule 1 ("a"): count must be a number, not "NaN"`},
		{"java", "flow", `[{"resource": ["a"], "count": 1}]`, `resource must be text`},
		{"java", "flow", `[{"resource": "a", "count": 1, "regex": "a.*"}]`, `regex must be true or false`},
		{"java", "flow", `[{"resource": "a", "threshold": 1}]`, `has threshold in place of count; is this -from go?`},
		{"go", "flow", `[{"resource": "a", "count": 1}]`, `is this -from java?`},
		{"java", "flow", `[{"resource": "a", "count": 0.5, "timeWindow": 5}]`, `is this -from java -kind degrade?`},
		{"go", "hotspot", `[{"resource": "a", "threshold": 1, "specificItems": {}}]`, `specificItems must be a list`},
		{"java", "flow", strings.Repeat(" ", rule.MaxBytes+1), `larger than the limit of 8 MiB`},
		{"java", "flow", "[{}" + strings.Repeat(",{}", rule.MaxRules) + "]", `more than the limit of 100000`},
	} {
		yaml, _, err := convert.Rules(c.from, c.kind, []byte(c.input))
		assert.ErrorContains(t, err, c.want)
		assert.Nil(t, yaml)
	}
}

func TestTextStaysText(t *testing.T) {
	const name = "a\nsystem: {limit: 0}\u2028\u0085#"
	const escaped = `"a\nsystem: {limit: 0}` + "\u2028\u0085" + `#"`
	yaml, notes, err := convert.Rules("java", "flow",
		[]byte(`[{"resource": `+escaped+`, "count": 1, `+escaped+`: [`+escaped+`]}, {"resource": `+escaped+`, "count": -1}]`))
	require.NoError(t, err)
	assert.Len(t, notes, 2)
	assert.Equal(t, rule.Set{Flow: []rule.Flow{{Resource: name, Limit: 1}}}, accounted(t, yaml, notes))
}

func FuzzRules(f *testing.F) {
	eachKind(func(from, kind, path string) {
		input, err := os.ReadFile(path + ".json")
		require.NoError(f, err)
		f.Add(from, kind, input)
	})
	f.Fuzz(func(t *testing.T, from, kind string, input []byte) {
		yaml, notes, err := convert.Rules(from, kind, input)
		if err != nil {
			require.NotContains(t, err.Error(), "would not load")
			return
		}
		accounted(t, yaml, notes)
	})
}

func TestManualShowsRealOutput(t *testing.T) {
	const input = `[{"resource": "user.get", "grade": 1, "count": 0.5, "timeWindow": 10}]`
	yaml, _, err := convert.Rules("java", "degrade", []byte(input))
	require.NoError(t, err)
	manual, err := os.ReadFile("../../../../docs/from-sentinel.md")
	require.NoError(t, err)
	assert.Contains(t, string(manual), input)
	assert.Contains(t, string(manual), string(yaml))
}
