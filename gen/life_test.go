package gen_test

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sentinel/sentinel/gen"
)

const shop = `package shop

import "context"

type Cart struct{}

// Price looks up a price.
//
//sentinel:resource price fallback=guess
func Price(ctx context.Context, id int) (int, error) {
	return id * 2, nil // a person's words
}

func guess() (int, error) { return 0, nil }

//sentinel:resource empty
func (Cart) Empty(bool) error {
	return nil
}

var _ context.Context
`

// A step is what someone does to a package, in the folder that m is, after the first run.
type step struct {
	name string
	do   func(m module)
	want []string // what turns shop into the source once the rewrite is undone, or else the message
}

const (
	wrapperHead = "func Price(ctx context.Context, id int)"
	bodyHead    = "func unguardedPrice(ctx context.Context, id int)"
	marker      = " // written by sentinel-gen; edit unguardedPrice"
)

func edit(pairs ...string) func(module) { return func(m module) { m.edit("shop.go", pairs...) } }

func both(steps ...func(module)) func(module) {
	return func(m module) {
		for _, step := range steps {
			step(m)
		}
	}
}

func deleteGenerated(m module) { m.delete("shop.sentinel.go") }

func conflict(m module) {
	text := m.read("shop.sentinel.go")
	m.write("shop.sentinel.go", "<<<<<<< HEAD\n"+text+"=======\n"+strings.ReplaceAll(text, "guess", "other")+">>>>>>> theirs\n")
}

// takeSteps gives each step a generated copy of shop to work on, all in one module.
func takeSteps(t *testing.T, steps []step) (m module, folder func(step) module) {
	m = newModule(t, nil)
	folder = func(s step) module { return module{t, m.path(strings.ReplaceAll(s.name, " ", "-"))} }
	for _, s := range steps {
		folder(s).write("shop.go", shop)
	}
	m.apply(gen.Generate(t.Context(), m.config()))
	for _, s := range steps {
		s.do(folder(s))
	}
	return m, folder
}

func TestLifeAfterTheFirstRun(t *testing.T) {
	t.Parallel()
	longer := []string{"id int)", "id, n int)"}
	steps := []step{
		{"wrapper signature", edit(wrapperHead, "func Price(ctx context.Context, id, n int)"), longer},
		{"body signature", edit(bodyHead, "func unguardedPrice(ctx context.Context, id, n int)"), longer},
		{"both signatures", both(deleteGenerated, edit("id int)", "id, n int)", "id int)", "id, n int)")), longer},
		{"signature with a conflict", both(conflict, edit(wrapperHead, "func Price(ctx context.Context, id, n int)")), longer},
		{"comment in a signature", edit(wrapperHead, "func Price(ctx context.Context, id int /* or SKU */)"), []string{"id int)", "id int /* or SKU */)"}},
		{"beside an invented name", edit("Empty(arg1 bool)", "Empty(arg1 bool, n int)"), []string{"Empty(bool)", "Empty(_ bool, n int)"}},
		{"type of an invented name", edit("(c Cart) Empty(arg1 bool)", "(c *Cart) Empty(arg1 string)"), []string{"(Cart) Empty(bool)", "(*Cart) Empty(string)"}},
		{"blank named", edit("unguardedEmpty(bool)", "unguardedEmpty(force bool)"), []string{"Empty(bool)", "Empty(force bool)"}},
		{"invented name improved", edit("Empty(arg1 bool)", "Empty(force bool)"), []string{"Empty(bool)", "Empty(force bool)"}},
		{"comment on an invented name", edit("Empty(arg1 bool)", "Empty(arg1 /* force */ bool)"), []string{"Empty(bool)", "Empty(_ /* force */ bool)"}},
		{"name blanked", edit("unguardedPrice(ctx ", "unguardedPrice(_ "), []string{"Price(ctx ", "Price(_ "}},
		{"method made a function", edit("func (Cart) unguardedEmpty", "func unguardedEmpty"), []string{"func (Cart) Empty", "func Empty"}},
		{"function renamed", edit("func Price", "func Cost"), []string{"func Price", "func Cost"}},
		{"both halves renamed", edit("func Price", "func Cost", "func unguardedPrice", "func unguardedCost"), []string{"func Price", "func Cost"}},
		{"body renamed", edit("edit unguardedPrice", "edit lookUp", "func unguardedPrice", "func lookUp"), nil},
		{"handler renamed", edit("=guess", "=estimate", "func guess", "func estimate"), []string{"=guess", "=estimate", "func guess", "func estimate"}},
		{"guard name taken", edit("var _", "func guardPrice() {}\n\nvar _"), []string{"var _", "func guardPrice() {}\n\nvar _"}},
		{"marker deleted", edit(marker, ""), nil},
		{"body documented", edit(bodyHead, "// It doubles.\n"+bodyHead), []string{"price.\n", "price.\n//\n// It doubles.\n"}},
		{"generated file deleted", deleteGenerated, nil},
		{"generated file conflicted", conflict, nil},
		{"header lost in a merge", func(m module) { m.write("shop.sentinel.go", "<<<<<<< HEAD\nvar a int\n=======\n>>>>>>> theirs\n") }, nil},
		{"generated file emptied", func(m module) { m.write("shop.sentinel.go", "") }, nil},
		{"generated file cut short", func(m module) { m.write("shop.sentinel.go", m.read("shop.sentinel.go")[:400]) }, nil},
		{"directive deleted", edit("//sentinel:resource empty\n", ""), []string{"//sentinel:resource empty\n", ""}},
	}
	m, folder := takeSteps(t, steps)
	m.generate()
	m.run("go", "vet", "./...")
	assert.Contains(t, m.read("function-renamed/shop.go"), "return guardCost(ctx, id) // written by sentinel-gen; edit unguardedCost")
	assert.NotContains(t, m.read("directive-deleted/shop.go"), "guardEmpty")

	m.remove()
	for _, s := range steps {
		want := shop
		for pairs := s.want; len(pairs) > 0; pairs = pairs[2:] {
			want = strings.Replace(want, pairs[0], pairs[1], 1)
		}
		assert.Equal(t, map[string]string{"shop.go": want}, folder(s).files("."), s.name)
	}
}

func TestStepsThatNeedAPerson(t *testing.T) {
	t.Parallel()
	edited := []string{"shop.go:10:6: Price is a wrapper that sentinel-gen writes, and it has been edited; move your code and comments to unguardedPrice, " +
		"and leave only `return guardPrice(ctx, id)" + marker + "`"}
	add := func(code string) func(module) {
		return func(m module) { m.write("shop.sentinel.go", m.read("shop.sentinel.go")+"\n"+code+"\n") }
	}
	differ := []string{"shop.go:10:6: the signatures of Price and unguardedPrice (line 14) differ"}
	gone := []string{"shop.go:10:6: Price is a wrapper, and its body, unguardedPrice, is not in this file; move it back"}
	steps := []step{
		{"statement in the wrapper", edit("\treturn guardPrice", "\tprintln(id)\n\treturn guardPrice"), edited},
		{"comment in the wrapper", edit("\treturn guardPrice", "\t// mine\n\treturn guardPrice"), edited},
		{"words after the marker", edit(marker, marker+" and tell Ann"), edited},
		{"expression in the call", edit("guardPrice(ctx, id)", "guardPrice(ctx, id+1)"), edited},
		{"other name in the call", edit("guardPrice(ctx, id)", "guardPrice(nil, id)"), edited},
		{"other name and no record", both(deleteGenerated, edit("guardPrice(ctx, id)", "guardPrice(nil, id)")), edited},
		{"other name and a new signature", edit("guardPrice(ctx, id)", "guardPrice(id, ctx)", bodyHead, "func unguardedPrice(ctx context.Context, id int8)"), edited},
		{"wrapper written over", edit("guardPrice(ctx, id)"+marker, "unguardedPrice(ctx, id+1)"), edited},
		{"statement and no marker", edit(marker, "", "\treturn guardPrice", "\tprintln(id)\n\treturn guardPrice"), edited},
		{"two signatures", edit("id int)", "id int8)", "id int)", "id int16)"), differ},
		{"signature and no record", both(deleteGenerated, edit("id int)", "id int8)")), differ},
		{"body renamed", edit("func unguardedPrice", "func lookUp"), gone},
		{"directive on the body", edit(bodyHead, "//sentinel:resource x\n"+bodyHead), []string{"shop.go:14:1: unguardedPrice is the body of Price; move this directive to Price"}},
		{"body called elsewhere", edit("//sentinel:resource price fallback=guess\n", "", "var _ context.Context", "var _ = unguardedPrice"),
			[]string{"shop.go:28:9: unguardedPrice is about to become Price again; use that name here"}},
		{"code in the generated file", add("func mine() {}"), []string{"mine was added by hand to a generated file, and would be lost; move it to another file"}},
		{"code named like a guard", add("func guardrail() {}"), []string{"guardrail was added by hand"}},
		{"code with no name", add("var _ any = Cart{}"), []string{"_ was added by hand"}},
		{"code beside a conflict", add("<<<<<<< HEAD\n=======\n>>>>>>> theirs\nvar resources int"), []string{"resources was added by hand"}},
		{"own file conflicted", func(m module) { m.write("my.sentinel.go", "package shop\n<<<<<<< HEAD\n") }, []string{"my.sentinel.go:2:1: resolve this merge conflict"}},
		{"generated file renamed", func(m module) { require.NoError(m, os.Rename(m.path("shop.sentinel.go"), m.path("shop_gen.go"))) },
			[]string{"shop_gen.go:1:1: this is sentinel-gen's output under another name"}},
		{"file in the way", func(m module) { m.write("shop.sentinel.go", "package shop // mine\n") }, []string{"shop.sentinel.go:1:1: sentinel-gen needs this file's name"}},
		{"conflict in the source", edit("\treturn id", "<<<<<<< HEAD\n\treturn id"), []string{"shop.go:15:1: resolve this merge conflict"}},
		{"syntax error", func(m module) { m.write("other.go", "package shop\n\nfunc (") }, []string{"other.go:3:7: syntax error: "}},
	}
	m, folder := takeSteps(t, steps)
	lines := strings.Split(m.mistakes(), "\n")
	for _, s := range steps {
		var got string
		for _, line := range lines {
			if strings.HasPrefix(m.path(line), folder(s).dir+string(os.PathSeparator)) {
				got += line
			}
		}
		assert.Contains(t, got, s.want[0], s.name)
	}
	assert.Len(t, lines, len(steps), "each cause is reported once")
}

func TestMovingAndDeleting(t *testing.T) {
	t.Parallel()
	pair := func(m module) string {
		text := m.read("shop.go")
		return text[strings.Index(text, "// Price looks"):strings.Index(text, "func guess")]
	}
	m, _ := takeSteps(t, []step{
		{name: "moved", do: func(m module) {
			m.write("price.go", "package shop\n\nimport \"context\"\n\n"+strings.Replace(pair(m), "id int", "id, n int", 1))
			m.edit("shop.go", pair(m), "")
		}},
		{name: "copied", do: func(m module) {
			copied := strings.NewReplacer("func Price", "func Cost", "func unguardedPrice", "func unguardedCost", "id * 2", "id * 3").Replace(pair(m))
			m.edit("shop.go", pair(m), copied+pair(m))
		}},
		{name: "parted", do: edit(bodyHead, "var between int\n\n"+bodyHead, "//\n//sentinel:resource price fallback=guess\n", "")},
		{name: "function deleted", do: func(m module) { m.edit("shop.go", pair(m), "") }},
		{name: "file deleted", do: func(m module) { m.delete("shop.go") }},
		{name: "file renamed", do: func(m module) { require.NoError(m, os.Rename(m.path("shop.go"), m.path("store.go"))) }},
		{name: "directives deleted", do: edit("//\n//sentinel:resource price fallback=guess\n", "", "//sentinel:resource empty\n", "")},
	})
	m.generate()
	m.run("go", "vet", "./...")
	assert.Contains(t, m.read("moved/price.go"), "func unguardedPrice(ctx context.Context, id, n int)")
	assert.NotContains(t, m.read("moved/shop.sentinel.go"), "Price")
	assert.Contains(t, m.read("copied/shop.go"), "edit unguardedCost\n}\n\nfunc unguardedCost(ctx context.Context, id int) (int, error) {\n\treturn id * 3")
	assert.Contains(t, m.read("copied/shop.go"), "edit unguardedPrice\n}\n\n"+bodyHead+" (int, error) {\n\treturn id * 2")
	assert.Contains(t, m.read("parted/shop.go"), "var between int\n\n// Price looks up a price.\n"+wrapperHead+" (int, error) {\n\treturn id * 2")
	assert.NotContains(t, m.read("function-deleted/shop.sentinel.go"), "Price")
	assert.Empty(t, m.files("file-deleted"))
	assert.NoFileExists(t, m.path("file-renamed/shop.sentinel.go"))
	assert.FileExists(t, m.path("file-renamed/store.sentinel.go"))
	unmarked := strings.NewReplacer("//\n//sentinel:resource price fallback=guess\n", "", "//sentinel:resource empty\n", "").Replace(shop)
	assert.Equal(t, map[string]string{"shop.go": unmarked}, m.files("directives-deleted"))
}

func TestCodeThatDoesNotCompile(t *testing.T) {
	t.Parallel()
	m := newModule(t, map[string]string{
		"shop/shop.go":     shop + "\nfunc unfinished() { missing(1 + \"\") }\n",
		"unmarked/junk.go": "package unmarked\n\nfunc (",
		"user/user.go":     "package user\n\nimport \"example.com/app/shop\"\n\n//sentinel:resource\nfunc Cart() (shop.Cart, error) { return shop.Cart{}, nil }\n",
	})
	m.generate()
	conflict(module{t, m.path("shop")})
	m.delete("user/user.sentinel.go")
	m.generate("./user")
	assert.Contains(t, m.read("user/user.sentinel.go"), "return shop.Cart{}, blocked", "a dependency's broken output is no obstacle")
}
