package tests

import "context"

//sentinel:resource blockHandler=Spare
func Inner(context.Context) Item { return Item{} }

func Spare() Item { return Item{Name: "spare"} }
