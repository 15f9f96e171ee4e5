package main

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/sentinel/sentinel/gen"
	"github.com/sentinel/sentinel/runtime/rule"
)

const schemaName = "sentinel.schema.json"

func (c *call) init() error {
	path := cmp.Or(c.config, configName)
	if path != "-" && exists(path) {
		return fmt.Errorf("%s already exists, and init never overwrites it; `sentinel-gen init -config -` prints the starter", path)
	}
	plan, err := gen.Generate(c.ctx, c.packages())
	if err != nil {
		return err
	}
	c.report(plan.Warnings)
	if path == "-" {
		_, err := c.stdout.Write(starter(plan.Resources))
		return err
	}
	if err := create(path, starter(plan.Resources)); err != nil {
		return err
	}
	fmt.Fprintln(c.stdout, "wrote", path)
	schema := filepath.Join(filepath.Dir(path), schemaName)
	err = create(schema, rule.Schema())
	if err == nil {
		fmt.Fprintln(c.stdout, "wrote", schema)
	}
	if !errors.Is(err, fs.ErrExist) {
		return err
	}
	if old, _ := os.ReadFile(schema); !bytes.Equal(old, rule.Schema()) {
		fmt.Fprintf(c.stderr, "sentinel-gen: kept %s, which differs from this version's schema\n", schema)
	}
	return nil
}

// create writes a file that must not exist yet.
func create(path string, data []byte) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	return cmp.Or(err, file.Close())
}

// starter returns a sentinel.yaml with rules to fit the resources. They are all shadow rules, as nobody has chosen their figures yet.
func starter(resources []gen.Resource) []byte {
	var flow, breaker, hotParam []string
	add := func(list *[]string, r rule.Rule) {
		if line := "  - " + r.String() + "\n"; !slices.Contains(*list, line) {
			*list = append(*list, line)
		}
	}
	system := "# system: " + rule.System{CPU: 0.8}.String() + "\n"
	for _, r := range resources {
		add(&flow, rule.Flow{Resource: r.Name, Limit: 100, Per: time.Second, Shadow: true})
		if r.Fallback != "" && r.CanFail {
			add(&breaker, rule.Breaker{Resource: r.Name, ErrorRatio: 0.5, Shadow: true})
		}
		for _, param := range r.Params {
			add(&hotParam, rule.HotParam{Resource: r.Name, Param: param, Limit: 10, Shadow: true})
		}
		if r.Inbound {
			system = "system: " + rule.System{CPU: 0.8, Shadow: true}.String() + "\n"
		}
	}
	name := "my.resource"
	if len(resources) > 0 {
		name = resources[0].Name
	}
	section := func(lines []string, example rule.Rule) string {
		if lines == nil {
			return fmt.Sprintf("# %s:\n#   - %s\n", example.Kind(), example)
		}
		return fmt.Sprintf("%s:\n%s", example.Kind(), strings.Join(lines, ""))
	}
	return fmt.Appendf(nil, `# yaml-language-server: $schema=%s
#
# A running program loads this file again whenever you save it.
# With "shadow: true" a rule only counts and logs what it would refuse. Set its figures, then delete that key.
version: 1

# How many calls may start in a span of time (limit, per), or run at once (concurrency).
%s
# Stop calling what keeps failing, and try again a little later.
%s
# A limit for each value of a parameter that the directive lists in params=.
%s
# Which origins may call.
%s
# Shed inbound calls (traffic=inbound) when the whole process is overloaded.
%s`, schemaName,
		section(flow, rule.Flow{Resource: name, Limit: 100}),
		section(breaker, rule.Breaker{Resource: name, ErrorRatio: 0.5}),
		section(hotParam, rule.HotParam{Resource: name, Param: "id", Limit: 10}),
		section(nil, rule.Authority{Resource: name, Allow: []string{"billing"}}),
		system)
}
