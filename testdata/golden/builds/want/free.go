//go:build !premium

// Package builds has files for other systems, and behind tags.
package builds

//sentinel:resource
func Plan() (string, error) {
	return guardPlan() // written by sentinel-gen; edit unguardedPlan
}

func unguardedPlan() (string, error) { return "free", nil }
