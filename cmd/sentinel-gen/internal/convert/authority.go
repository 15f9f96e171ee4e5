package convert

import (
	"strings"

	"github.com/sentinel/sentinel/runtime/rule"
)

func javaAuthority(r *record) rule.Rule {
	a := rule.Authority{ID: r.id()}
	a.Resource, a.Pattern = r.target()
	list := r.text("limitApp")
	if strings.TrimSpace(list) == "" {
		r.invalid("it has no limitApp")
	}
	origins := []string{}
	for origin := range strings.SplitSeq(list, ",") {
		if origin != strings.TrimSpace(origin) {
			r.note("the origin %q keeps its spaces, as it did in Sentinel; remove them if they are a slip", origin)
		}
		if origin != "" {
			origins = append(origins, origin)
		}
	}
	if r.code("strategy", 0, 1) == 0 {
		a.Allow = origins
		r.noteOnce("an allow list now refuses a call with no origin, which Sentinel admitted")
	} else {
		a.Deny = origins
	}
	if name := a.Resource + a.Pattern; r.guarded[name] {
		r.skip("Sentinel used only the first authority rule of a resource")
	} else if r.skipped == "" {
		r.guarded[name] = true
	}
	return a
}
