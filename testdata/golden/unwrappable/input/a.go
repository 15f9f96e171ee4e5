package unwrappable

import "example.com/app/gone"

//sentinel:resource
func init() {}

//sentinel:resource
func Assembly() error

//sentinel:resource
func _() error { return nil }

//sentinel:resource blockHandler=nothing
func Rescue() {
	if r := recover(); r != nil {
		println(r)
	}
}

func nothing() {}

//sentinel:resource
func OwnRecover() error {
	defer func() { _ = recover() }()
	recover := func() {}
	recover()
	return nil
}

//sentinel:resource
func Undefined(Missing) error { return nil }

//sentinel:resource
func Unimported(gone.Thing) error { return nil }
