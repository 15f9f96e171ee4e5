// Package comments has comments and layouts that a rewrite could disturb.
package comments

// Heavy is kept out of line.
//
//go:noinline
//sentinel:resource
func Heavy() error {
	return nil // a comment in the body
} // and one after it

// Sloppy drops an error.
//
//sentinel:resource
//nolint:errcheck // nobody minds
func Sloppy() error {
	Heavy()
	return nil
}

// Scanned has a note for a scanner.
// #nosec G101
//
//sentinel:resource
func Scanned(
	_ int, // the first
	second string, // the second
) error {
	return nil
}

//sentinel:resource
func A() error    { return nil }
func Next() error { return nil }

//sentinel:resource
func LongEnoughForGofmtToBreakItAsItGrows(first, next int) (int, error) { first++; return first, nil }

/*
Block has a block comment, and shows a directive that is not one:

	//sentinel:resource example
*/
//sentinel:resource
func Block() error { return nil }
