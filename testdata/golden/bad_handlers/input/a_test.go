package badhandlers

func onlyInTests() error { return nil }
