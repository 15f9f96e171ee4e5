package directive

import (
	"go/token"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func lines(texts ...string) []Value {
	var all []Value
	for i, text := range texts {
		all = append(all, Value{Prefix + text, token.Position{Filename: "a.go", Line: i + 1, Column: 1}})
	}
	return all
}

func TestParse(t *testing.T) {
	d, errs := Parse(lines(
		` "GET /a b"	fallback=pkg.F ignore=A, *B[int, string] timeout=1m30s // why`,
		" params=id,req.Region,tenant:f(ctx, \", )\") weight=`n + 1` traffic=inbound recover=true ignore=C ",
	))
	require.Empty(t, errs)
	assert.Equal(t, "GET /a b", d.Name)
	assert.Equal(t, Value{"pkg.F", token.Position{Filename: "a.go", Line: 1, Column: 41, Offset: 40}}, d.Fallback)
	var texts []string
	for _, v := range d.Ignore {
		texts = append(texts, v.Text)
	}
	for _, p := range d.Params {
		texts = append(texts, p.Name+"="+p.Expr.Text)
	}
	assert.Equal(t, []string{"A", "*B[int, string]", "C", "id=id", "req.Region=req.Region", `tenant=f(ctx, ", )")`}, texts)
	assert.Equal(t, "n + 1", d.Weight.Text)
	assert.Equal(t, 90*time.Second, d.Timeout)
	assert.True(t, d.Inbound && d.Recover)
}

func TestNames(t *testing.T) {
	for text, want := range map[string]string{
		"": "", " a.b": "a.b", " name=a": "a", " recover=false name=a": "a", " /a/{id}": "/a/{id}", " db:read": "db:read",
		` "a=b"`: "a=b", ` "timeout"`: "timeout", "\u00a0a\u00a0recover=true": "a",
	} {
		d, errs := Parse(lines(text))
		assert.Empty(t, errs, text)
		assert.Equal(t, want, d.Name, text)
	}
}

func TestMistakes(t *testing.T) {
	for text, want := range map[string]string{
		" a, fallback=f":         "unexpected comma",
		" fallback=f, recover=1": "unexpected comma",
		" fallback=f a":          "the name comes first",
		" fallback:f":            "write fallback=value",
		" recover":               "write recover=value",
		" Fallback=f":            `did you mean "fallback"`,
		" ignore=A,,B":           "empty item",
		` ignore="A","B"`:        "quote a list as a whole",
		" weight=len(a":          "do not match",
		" timeout=-1s":           "above zero",
		" name=":                 "name is empty",
		" a\u200bb":              `"a\u200bb" holds a character that cannot be seen`,
		" a,fallback=f":          "put a space before each key=value",
		` ("a")`:                 "unlikely name",
		` "a\nb"`:                "cannot be seen",
	} {
		_, errs := Parse(lines(text))
		require.NotEmpty(t, errs, text)
		assert.Contains(t, errs[0].Message, want, text)
	}
}

func TestNearMiss(t *testing.T) {
	for _, comment := range []string{
		"// sentinel:resource", "//Sentinel:Resource a", "//sentinel:resouce a", "//sentnel:resource", "//sentinel:guard", "//sentinel: resource",
		"// sentinel : resource", "//sentinel resource", "//sentinel.resource", "//sentinel::resource", "///sentinel:resource", "//go:sentinel:resource",
		"// +sentinel:resource", "//sentinel:resource=a", `//sentinel:resource("a")`, "//\tsentinel:resource", "//\u200bsentinel:resource",
		"/*sentinel:resource*/", "/*\n * sentinel:resource\n */", "//@SentinelResource", "//sentinel：resource",
		"// sentinel.resource", "// sentinel resource a.long.name.for.a.resource blockHandler=f", "// sentinel-resource a",
		"//nolint:errcheck //sentinel:resource", "// F does. //sentinel:resource f", "/*\nF does something that takes many words to tell.\n\nsentinel:resource f\n*/",
	} {
		assert.False(t, Is(comment), comment)
		assert.True(t, NearMiss(comment, true), comment)
		assert.True(t, MayOccur([]byte("package p\n"+comment+"\nfunc F() {}")), comment)
	}
	for _, comment := range []string{
		"//", "/**/", "// sentinel value", "// Sentinel resources are named.", "// sentinel: ends the list", "// //sentinel:resource off",
		"// SentinelResource is a type", "// sentinel.Resource is a type", "//go:generate go tool sentinel-gen", "// the sentinel:resource line",
		"// sentinel resource names are free text", "// F needs a //sentinel:resource comment", "/*\nMark it:\n\n\t//sentinel:resource\n*/",
	} {
		assert.False(t, NearMiss(comment, true), comment)
	}
	assert.False(t, NearMiss("// sentinel: resource refused", false), "such as an example's output")
}

func TestStrayKeys(t *testing.T) {
	for comment, want := range map[string]bool{
		"// fallback=f": true, "//\ttimeout=1s recover=true": true, "// timeout=0 means none": false, "// limit=5": false, "// F": false, "//": false,
	} {
		assert.Equal(t, want, StrayKeys(comment), comment)
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{"a fallback=f ignore=A, *B", `"a b" params=x:f("(", ')'),y weight=` + "`n`", "name=\"\\", "=,(]"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		line := lines(" " + text)
		d, errs := Parse(line)
		for _, e := range errs {
			require.True(t, e.Pos.Column >= 1 && (e.Pos.Column <= len(line[0].Text)+1 || strings.ContainsAny(text, "\"`")), e)
		}
		NearMiss("//"+text, true)
		StrayKeys("//" + text)
		MayOccur([]byte(text))
		d.Qualifiers()
		if errs != nil {
			return
		}
		// What was read reads the same when it is quoted.
		for key, value := range map[string]string{"name": d.Name, "fallback": d.Fallback.Text, "weight": d.Weight.Text} {
			if value != "" {
				again, errs := Parse(lines(" " + key + "=" + strconv.Quote(value)))
				require.Empty(t, errs)
				require.Equal(t, value, again.Name+again.Fallback.Text+again.Weight.Text)
			}
		}
	})
}
