package hidden

func Busy() error { return nil }
