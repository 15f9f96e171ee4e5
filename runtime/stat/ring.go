package stat

import "time"

// A ring holds closed buckets. Each is made on first use, so that a resource
// that is seldom called stays small.
type ring []*Bucket

func (r *ring) add(l Layout, t time.Duration, c Counts) {
	if *r == nil {
		*r = make(ring, l.Count)
	}
	place := &(*r)[l.Index(t)]
	if *place == nil {
		*place = new(Bucket)
	}
	b := *place
	if start := l.Start(t); b.Start != start {
		*b = Bucket{Start: start}
	}
	b.Counts = b.Plus(c)
}

// since visits the buckets that start at or after oldest.
func (r ring) since(oldest time.Duration, visit func(*Bucket)) {
	for _, b := range r {
		if b != nil && b.Start >= oldest {
			visit(b)
		}
	}
}
