//go:build premium && !windows

package builds

//sentinel:resource fallback=plan
func Plan() string { return "premium" }

func plan() string { return "unknown" }
