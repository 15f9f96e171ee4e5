package chain

import (
	"cmp"

	"github.com/sentinel/sentinel/runtime/internal/lane"
)

// likenesses say which old step a new one continues, the surest first. Each
// gives a key that two steps must share, or "" if it has nothing to say.
var likenesses = [...]func(*clause) string{
	func(c *clause) string { return c.id },
	func(c *clause) string { return c.rule.String() },
	func(c *clause) string { return c.shape },
	func(c *clause) string { return c.per.String() },
	func(*clause) string { return "any" },
}

// inherit pairs new steps with the old ones whose state they keep. It returns
// the old step of each new one, or nil, and the old steps that nothing continues.
func inherit(old, steps []step) (heirs []*step, orphans []*step) {
	heirs = make([]*step, len(steps))
	families := map[string]*family{}
	for i := range old {
		if s := &old[i]; s.build != nil {
			if families[s.family] == nil {
				families[s.family] = new(family)
			}
			families[s.family].old = append(families[s.family].old, s)
		}
	}
	for i := range steps {
		if f := families[steps[i].family]; f != nil {
			f.unmatched = append(f.unmatched, i)
		}
	}
	taken := map[*step]bool{}
	for _, f := range families {
		f.match(steps, heirs, taken)
	}
	for i := range old {
		if s := &old[i]; s.build != nil && !taken[s] {
			orphans = append(orphans, s)
		}
	}
	return heirs, orphans
}

type family struct {
	old       []*step
	unmatched []int // places of new steps
}

func (f *family) match(steps []step, heirs []*step, taken map[*step]bool) {
	if len(f.old) == 1 && len(f.unmatched) == 1 { // the usual case, and no keys are needed
		heirs[f.unmatched[0]], taken[f.old[0]] = f.old[0], true
		return
	}
	for _, likeness := range likenesses {
		waiting := map[string][]*step{}
		for _, s := range f.old {
			if !taken[s] {
				key := likeness(s.clause)
				waiting[key] = append(waiting[key], s)
			}
		}
		delete(waiting, "")
		for _, i := range f.unmatched {
			if heirs[i] != nil {
				continue
			}
			if key := likeness(steps[i].clause); len(waiting[key]) > 0 {
				heirs[i], waiting[key] = waiting[key][0], waiting[key][1:]
				taken[heirs[i]] = true
			}
		}
	}
}

// keepShadowCounts serves the shadow steps that have no state of their own to inherit.
func keepShadowCounts(old, steps []step) {
	counts := map[string]*lane.Cells{}
	for i := range old {
		if s := &old[i]; s.shared != nil && s.shadowed != nil {
			counts[string(s.kind)+s.rule.String()] = s.shadowed
		}
	}
	for i := 0; i < len(steps) && len(counts) > 0; i++ {
		if s := &steps[i]; s.shadowed != nil {
			s.shadowed = cmp.Or(counts[string(s.kind)+s.rule.String()], s.shadowed)
		}
	}
}
