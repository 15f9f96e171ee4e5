package tests

import "context"

//sentinel:resource blockHandler=Spare
func Inner(arg1 context.Context) Item {
	return guardInner(arg1) // written by sentinel-gen; edit unguardedInner
}

func unguardedInner(context.Context) Item { return Item{} }

func Spare() Item { return Item{Name: "spare"} }
