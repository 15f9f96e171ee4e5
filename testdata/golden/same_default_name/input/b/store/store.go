package store

//sentinel:resource
func Get() error { return nil }

//sentinel:resource store.put
func Put() error { return nil }
