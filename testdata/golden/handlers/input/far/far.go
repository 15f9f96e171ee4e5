package far

func Away() string { return "far" }
