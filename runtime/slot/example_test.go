package slot_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"slices"
	"strings"
	"sync/atomic"

	sentinel "github.com/sentinel/sentinel/runtime"
	"github.com/sentinel/sentinel/runtime/slot"
)

// credits is a slot that charges prepaid credit for each call of a paid resource.
type credits struct{ left atomic.Int64 }

func (*credits) Name() string { return "credits" }

func (c *credits) Bind(resource string) slot.Check {
	if !strings.HasPrefix(resource, "paid.") {
		return nil
	}
	return func(_ context.Context, call slot.Call) (slot.Hold, error) {
		hold := charge{c, call.Weight}
		if c.left.Add(-call.Weight) < 0 {
			hold.Undo()
			return nil, errors.New("out of credit")
		}
		return hold, nil
	}
}

type charge struct {
	credits *credits
	amount  int64
}

func (c charge) Undo()            { c.credits.left.Add(c.amount) }
func (c charge) Exit(slot.Result) {}

func Example() {
	account := new(credits)
	account.left.Store(2)

	slots := slot.Defaults()
	slots = slices.Insert(slots, slices.Index(slots, slot.Slot(slot.Flow)), slot.Slot(account))
	engine, err := sentinel.New(sentinel.Slots(slots...))
	if err != nil {
		log.Fatal(err)
	}
	if err := engine.Load([]byte(`flow: [{resource: paid.sms, limit: 1, per: 1h}]`)); err != nil {
		log.Fatal(err)
	}
	defer engine.Close()

	ctx := sentinel.WithEngine(context.Background(), engine)
	for _, resource := range []string{"paid.sms", "paid.sms", "paid.fax", "paid.fax"} {
		err := sentinel.Do(ctx, resource, func(context.Context) error { return nil })
		fmt.Println(account.left.Load(), "left:", err)
	}
	// Output:
	// 1 left: <nil>
	// 1 left: sentinel: "paid.sms" refused by flow rule {resource: paid.sms, limit: 1, per: 1h}
	// 0 left: <nil>
	// 0 left: sentinel: "paid.fax" refused by credits: out of credit
}
