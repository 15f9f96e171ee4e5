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
		*place = r.spare(l.oldest(t))
	}
	b := *place
	if start := l.Start(t); b.Start != start {
		*b = Bucket{Start: start}
	}
	b.Counts = b.Plus(c)
}

// spare takes a bucket that has expired, or makes one. Without that, even one
// call a minute would come to fill every place.
func (r ring) spare(oldest time.Duration) *Bucket {
	for i, b := range r {
		if b != nil && b.Start < oldest {
			r[i] = nil
			return b
		}
	}
	return new(Bucket)
}

// since visits the buckets that start at or after oldest.
func (r ring) since(oldest time.Duration, visit func(*Bucket)) {
	for _, b := range r {
		if b != nil && b.Start >= oldest {
			visit(b)
		}
	}
}
