package nearmiss

// sentinel:resource spaced
func A() error { return nil }

//sentinel:resources plural
func B() error { return nil }

//sentinal:resource misspelt
func C() error { return nil }

/* sentinel:resource block */
func D() error { return nil }

// @SentinelResource("java")
func E() error { return nil }

//sentinel:resource detached

func F() error { return nil }

//sentinel:resource variable
var G = func() error {
	//sentinel:resource inside
	return nil
}

type H interface {
	//sentinel:resource method
	Do() error
}

// SentinelResource is prose, and so is this: the sentinel:resource directive.
// sentinel.Resource is a type, and a sentinel: value ends a list.
//
//	//sentinel:resource quoted
func SentinelResource() error { return nil }

// sentinel resource respaced
func Respaced() error { return nil }

//sentinel:resource wrapped
//	recover=true
func Wrapped() error { return nil }
