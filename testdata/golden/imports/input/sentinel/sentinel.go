package sentinel

import "example.com/app/imports/billing/v1"

type Watch struct{}

//sentinel:resource
func Busy() (billing.Invoice, error) { return billing.Invoice{Busy: true}, nil }
