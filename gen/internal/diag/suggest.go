package diag

import (
	"fmt"

	"github.com/sentinel/sentinel/internal/nearest"
)

// Suggest returns `; did you mean "x"?`, or nothing if no candidate is near.
func Suggest(got string, candidates []string) string {
	if name, ok := nearest.Name(got, candidates); ok && name != got {
		return fmt.Sprintf("; did you mean %q?", name)
	}
	return ""
}
