package ruleedit

import (
	"slices"
	"strconv"
	"strings"

	"gopkg.in/yaml.v3"
)

// A splice puts text in place of a span. "\n" in it stands for the document's line ending.
type splice struct {
	span
	text string
}

func insert(at int, text string) splice { return splice{span{at, at}, text} }

func cut(start, end int) splice { return splice{span: span{start, end}} }

// spliced returns the document after the splices, which come in order.
func (d *document) spliced(splices []splice) (*document, error) {
	var b strings.Builder
	done, newline := 0, d.newline()
	for _, s := range splices {
		if s.start < done || s.end < s.start {
			return nil, ErrUnsafe
		}
		b.WriteString(d.text[done:s.start])
		b.WriteString(strings.ReplaceAll(s.text, "\n", newline))
		done = s.end
	}
	b.WriteString(d.text[done:])
	return parse(b.String())
}

// replace writes v where n stands, in n's quotes if it has any.
func (d *document) replace(n *yaml.Node, v Value) []splice {
	text := v.inline()
	if v.shape == scalar && !v.bare {
		switch quoted := strconv.Quote(v.text); {
		case n.Style&yaml.DoubleQuotedStyle != 0:
			text = quoted
		case n.Style&yaml.SingleQuotedStyle != 0 && !strings.ContainsFunc(v.text, func(r rune) bool { return !strconv.IsPrint(r) }):
			text = "'" + strings.ReplaceAll(v.text, "'", "''") + "'"
		}
	}
	end := d.end(n)
	if d.start(n) == end {
		return []splice{insert(end, " "+text)}
	}
	start := d.content(n)
	if n.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0 { // its first line may hold a comment
		return []splice{{span{start, d.skip(start, "|>+-123456789")}, text}, cut(d.lineEnd(start), end)}
	}
	return []splice{{span{start, end}, text}}
}

// extend adds entries to the list or mapping n, laid out as its last one is.
func (d *document) extend(n *yaml.Node, entries []string) []splice {
	spans := d.entries(n)
	if len(spans) == 0 {
		return []splice{insert(min(d.content(n)+1, len(d.text)), strings.Join(entries, ", "))}
	}
	last := spans[len(spans)-1]
	indent := "\n" + strings.Repeat(" ", d.column(last.start))

	if !isFlow(n) {
		var b strings.Builder
		for _, entry := range entries {
			if n.Kind == yaml.SequenceNode {
				entry = "- " + strings.ReplaceAll(entry, "\n", "\n  ")
			}
			if len(spans) > 1 && d.followsBlankLine(spans[len(spans)-2].end, last.start) {
				b.WriteString("\n")
			}
			b.WriteString(strings.ReplaceAll("\n"+entry, "\n", indent))
		}
		return []splice{insert(d.afterNotes(last), b.String())}
	}

	lines := indent + strings.Join(entries, ","+indent)
	comma, trailing := d.commaAfter(last.end)
	switch {
	case !d.opensLine(last.start):
		return []splice{insert(last.end, ", "+strings.Join(entries, ", "))}
	case trailing && d.closesLine(comma+1):
		return []splice{insert(d.lineEnd(comma), lines+",")}
	case !trailing && d.closesLine(last.end):
		return []splice{insert(last.end, ","), insert(d.lineEnd(last.end), lines)}
	}
	return []splice{insert(last.end, ","+lines)}
}

// followsBlankLine reports whether a blank line lies between two offsets.
func (d *document) followsBlankLine(from, to int) bool {
	for i := d.nextLine(from); i < d.lineStart(to); i = d.nextLine(i) {
		if d.skip(i, " \t") == d.lineEnd(i) {
			return true
		}
	}
	return false
}

// afterNotes is the end of a block entry's last line, counting the comments indented under it.
func (d *document) afterNotes(entry span) int {
	end := d.lineEnd(entry.end)
	for {
		next := d.skip(d.nextLine(end), " \t")
		if d.byteAt(next) != '#' || d.column(next) <= d.column(entry.start) {
			return end
		}
		end = d.lineEnd(next)
	}
}

// remove takes entry i out of the list or mapping n.
func (d *document) remove(n *yaml.Node, i int) []splice {
	spans := d.entries(n)
	entry := spans[i]
	if !isFlow(n) {
		if d.opensLine(entry.start) {
			return d.removeLines(entry)
		}
		// The first key of a rule shares its line with the dash, which passes to the next key.
		if i+1 < len(spans) && d.skip(d.nextLine(entry.end), " ") == spans[i+1].start {
			return []splice{cut(entry.start, spans[i+1].start)}
		}
		return []splice{cut(d.beforeSpaces(entry.start), d.lineEnd(entry.end))}
	}

	var before, after []splice
	if comma, ok := d.commaAfter(entry.end); ok && d.skip(entry.end, " \t") == comma {
		entry.end = d.skip(comma+1, " \t")
	} else if ok {
		after = []splice{cut(comma, comma+1)}
	} else if i > 0 {
		comma, _ := d.commaAfter(spans[i-1].end)
		if d.skip(min(comma+1, entry.start), " \t") == entry.start {
			entry.start = comma
		} else {
			before = []splice{cut(comma, comma+1)}
		}
	}
	if d.opensLine(entry.start) && d.closesLine(entry.end) {
		return slices.Concat(before, d.removeLines(entry), after)
	}
	return slices.Concat(before, []splice{cut(entry.start, entry.end)}, after)
}

func (d *document) beforeSpaces(i int) int { return len(strings.TrimRight(d.text[:i], " ")) }

// removeLines deletes an entry's lines, but for those that hold only a comment.
func (d *document) removeLines(entry span) []splice {
	var cuts []splice
	for i := d.lineStart(entry.start); i < entry.end; i = d.nextLine(i) {
		if !d.closesLine(i) {
			cuts = append(cuts, cut(i, d.nextLine(i)))
		}
	}
	return cuts
}

// empty removes the one entry of the block collection n, and says that it is now empty.
// Its key is nil if n is the root.
func (d *document) empty(key, n *yaml.Node) []splice {
	brackets := "[]"
	if n.Kind == yaml.MappingNode {
		brackets = "{}"
	}
	entry := d.entries(n)[0]
	if key == nil {
		return append([]splice{insert(entry.start, brackets+"\n")}, d.removeLines(entry)...)
	}
	colon := min(d.nextToken(d.end(key))+1, len(d.text))
	return append([]splice{insert(colon, " "+brackets)}, d.remove(n, 0)...)
}

// fill gives n, which is null or an empty pair of brackets, a block of lines as its value.
func (d *document) fill(key, n *yaml.Node, lines string) []splice {
	indent := "\n" + strings.Repeat(" ", d.column(d.start(key))+2)
	end := d.end(n)
	return []splice{cut(d.beforeSpaces(d.start(n)), end), insert(d.lineEnd(end), strings.ReplaceAll("\n"+lines, "\n", indent))}
}
