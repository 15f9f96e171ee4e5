// Package cgo has marked functions in a file that imports "C".
package cgo

/*
typedef struct { int x, y; } point;
static int sum(point p) { return p.x + p.y; }
*/
import "C"

type point = C.point

//sentinel:resource all
func Sum(x, y int) (int, error) {
	return guardSum(x, y) // written by sentinel-gen; edit unguardedSum
}

func unguardedSum(x, y int) (int, error) {
	n, err := sum(point{C.int(x), C.int(y)})
	return int(n), err
}

//sentinel:resource all fallback=none
func sum(p point) (C.int, error) {
	return guardSum2(p) // written by sentinel-gen; edit unguardedSum2
}

func unguardedSum2(p point) (C.int, error) { return C.sum(p), nil }

func none(_ point, err error) (C.int, error) { return -1, err }
