package store

import "example.com/app/tests"

func Empty() tests.Item { return tests.Item{Name: "empty"} }
