package convert

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/sentinel/sentinel/runtime/rule"
)

// decode splits the input, a list of rules or a single one, into records.
func decode(data []byte) ([]*record, error) {
	if len(data) > rule.MaxBytes {
		return nil, fmt.Errorf("the input is larger than the limit of %d MiB", rule.MaxBytes>>20)
	}
	data, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil || !utf8.Valid(data) {
		return nil, errors.New("the input is not text in UTF-8 or UTF-16; save it as UTF-8")
	}
	text := bytes.TrimSpace(data)
	if len(text) == 0 {
		return nil, errors.New("the input is empty; want a JSON list of rules")
	}
	var items []json.RawMessage
	err = json.Unmarshal(data, &items)
	if bad, ok := errors.AsType[*json.SyntaxError](err); ok {
		line := 1 + bytes.Count(data[:max(0, bad.Offset-1)], []byte("\n"))
		return nil, fmt.Errorf("line %d: not valid JSON: %w", line, err)
	}
	switch {
	case text[0] == '{':
		items = []json.RawMessage{text}
	case text[0] != '[':
		return nil, fmt.Errorf("want a JSON list of rules, not %.40s", oneLine(text))
	case len(items) > rule.MaxRules:
		return nil, fmt.Errorf("%d rules are more than the limit of %d", len(items), rule.MaxRules)
	}

	records := make([]*record, len(items))
	for i, item := range items {
		r := &record{label: fmt.Sprintf("rule %d", i+1), source: item}
		r.object = r.open("", item)
		// The dashboard keeps some kinds of rule inside its own bookkeeping.
		if inner, ok := r.take("rule"); ok {
			r.merge(r.open("rule", inner))
		}
		if r.err != nil {
			return nil, fmt.Errorf("%s: %w", r.label, r.err)
		}
		records[i] = r
	}
	return records, nil
}
