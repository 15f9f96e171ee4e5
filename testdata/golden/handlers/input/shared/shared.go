package shared

func Busy() string { return "shared" }
