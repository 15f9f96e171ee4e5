//go:build unix

package redistest

import (
	"cmp"
	"slices"
	"time"
)

// An Admission is weight that was admitted at some instant from Began to Ended.
type Admission struct {
	Began, Ended time.Duration
	Weight       int64
}

// Fullest returns the most weight that was certainly admitted within one span of length per.
// Counting only calls that lie wholly inside the span makes it proof against a busy scheduler.
func Fullest(admissions []Admission, per time.Duration) int64 {
	// A call lies in the spans that start from Ended-per to Began.
	type edge struct {
		at     time.Duration
		weight int64
	}
	var edges []edge
	for _, a := range admissions {
		if a.Ended-per < a.Began {
			edges = append(edges, edge{a.Ended - per, a.Weight}, edge{a.Began, -a.Weight})
		}
	}
	slices.SortFunc(edges, func(a, b edge) int {
		return cmp.Or(cmp.Compare(a.at, b.at), cmp.Compare(a.weight, b.weight))
	})
	var sum, most int64
	for _, e := range edges {
		sum += e.weight
		most = max(most, sum)
	}
	return most
}
