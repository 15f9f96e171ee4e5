//go:build premium && !windows

package builds

//sentinel:resource fallback=plan
func Plan() string {
	return guardPlan() // written by sentinel-gen; edit unguardedPlan
}

func unguardedPlan() string { return "premium" }

func plan() string { return "unknown" }
