package badsyntax

//sentinel:resource a qps=100 fallbak=f
func A() error { return nil }

//sentinel:resource b timeout=200 traffic=in recover=yes
func B() error { return nil }

//sentinel:resource c name=d
func C() error { return nil }

//sentinel:resource "unclosed
func D() error { return nil }

//sentinel:resource e weight=n + 1
func E(n int) error { return nil }

//sentinel:resource f fallback = g
func F() error { return nil }

//sentinel:resource “g”
func G() error { return nil }

//sentinel:resource params=len(s),s,s,x: ignore=
func H(s string) error { return nil }
