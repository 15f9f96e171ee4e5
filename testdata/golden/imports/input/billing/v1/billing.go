package billing

import "errors"

type Invoice struct{ Limited, Busy bool }

var ErrFree = errors.New("nothing to pay")
