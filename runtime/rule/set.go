package rule

import (
	"cmp"
	"maps"
	"slices"
	"time"
)

// A Set is the content of one sentinel.yaml.
type Set struct {
	Flow      []Flow
	Breaker   []Breaker
	HotParam  []HotParam
	Authority []Authority
	System    *System
}

const (
	defaultPer        = time.Second
	defaultColdFactor = 3
	defaultMinCalls   = 5
	defaultWindow     = 10 * time.Second
	defaultOpenFor    = 5 * time.Second
	defaultProbes     = 1
	defaultMaxKeys    = 100_000
)

// Len returns the number of rules.
func (s Set) Len() int {
	n := len(s.Flow) + len(s.Breaker) + len(s.HotParam) + len(s.Authority)
	if s.System != nil {
		n++
	}
	return n
}

// Clone returns a copy that shares no memory with s.
func (s Set) Clone() Set {
	s = Set{slices.Clone(s.Flow), slices.Clone(s.Breaker), slices.Clone(s.HotParam), slices.Clone(s.Authority), clonePointer(s.System)}
	for i := range s.Flow {
		r := &s.Flow[i]
		r.LocalLimit = clonePointer(r.LocalLimit)
	}
	for i := range s.HotParam {
		r := &s.HotParam[i]
		r.LocalLimit, r.Except = clonePointer(r.LocalLimit), maps.Clone(r.Except)
	}
	for i := range s.Authority {
		r := &s.Authority[i]
		r.Allow, r.Deny = slices.Clone(r.Allow), slices.Clone(r.Deny)
	}
	if s.System != nil {
		s.System.Limit = clonePointer(s.System.Limit)
	}
	return s
}

// WithDefaults returns a clone with every default that applies filled in. It
// passes [Set.Check] if s does.
func (s Set) WithDefaults() Set {
	s = s.Clone()
	for i := range s.Flow {
		r := &s.Flow[i]
		if r.Concurrency == 0 {
			r.Per = cmp.Or(r.Per, defaultPer)
		}
		if r.WarmUp != 0 {
			r.ColdFactor = cmp.Or(r.ColdFactor, defaultColdFactor)
		}
		if r.Cluster && r.LocalLimit == nil {
			r.LocalLimit = new(r.Limit)
		}
	}
	for i := range s.Breaker {
		r := &s.Breaker[i]
		r.MinCalls = cmp.Or(r.MinCalls, defaultMinCalls)
		r.Window = cmp.Or(r.Window, defaultWindow)
		r.OpenFor = cmp.Or(r.OpenFor, defaultOpenFor)
		r.Probes = cmp.Or(r.Probes, defaultProbes)
	}
	for i := range s.HotParam {
		r := &s.HotParam[i]
		if r.Concurrency == 0 {
			r.Per = cmp.Or(r.Per, defaultPer)
		}
		r.MaxKeys = cmp.Or(r.MaxKeys, defaultMaxKeys)
		if r.Cluster && r.LocalLimit == nil {
			r.LocalLimit = new(r.Limit)
		}
	}
	if r := s.System; r != nil && r.Limit != nil {
		r.Per = cmp.Or(r.Per, defaultPer)
	}
	return s
}

func clonePointer[T any](p *T) *T {
	if p == nil {
		return nil
	}
	return new(*p)
}
