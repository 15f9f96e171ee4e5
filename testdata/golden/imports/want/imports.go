// Package imports has aliases, a dot import, and packages named unlike their paths or like ours.
package imports

import (
	c "context"
	htmltemplate "html/template"
	"text/template"
	. "time" //nolint:staticcheck // the case under test

	"example.com/app/imports/billing/v1"
	"example.com/app/imports/errors"
	"example.com/app/imports/sentinel"
)

//sentinel:resource all timeout=1m blockHandler=sentinel.Busy ignore=errors.Declined,billing.ErrFree
//sentinel:resource weight=wait/Second
func Charge(ctx c.Context, wait Duration, at *Time, w sentinel.Watch) (billing.Invoice, error) {
	return guardCharge(ctx, wait, at, w) // written by sentinel-gen; edit unguardedCharge
}

func unguardedCharge(ctx c.Context, wait Duration, at *Time, w sentinel.Watch) (billing.Invoice, error) {
	_, limited := ctx.Deadline()
	return billing.Invoice{Limited: limited}, errors.Declined
}

//sentinel:resource all ignore=sql.ErrNoRows
func Render(arg1 *template.Template, arg2 map[Month]*htmltemplate.Template) (struct{ At Time }, error) {
	return guardRender(arg1, arg2) // written by sentinel-gen; edit unguardedRender
}

func unguardedRender(*template.Template, map[Month]*htmltemplate.Template) (struct{ At Time }, error) {
	return struct{ At Time }{}, nil
}
