package main

import (
	"context"
	"fmt"
	"io"
	"sync"
	"sync/atomic"
	"time"

	sentinel "github.com/sentinel/sentinel/runtime"
)

// A scene is one second in the life of the shop.
type scene struct {
	title         string
	views, orders int
	gatewayDown   bool
}

var story = []scene{
	{"a quiet morning", 60, 20, false},
	{"", 60, 20, false},
	{"flash sale!", 400, 30, false},
	{"", 400, 30, false},
	{"the gateway fails", 40, 20, true},
	{"", 60, 20, true},
	{"", 60, 20, true},
	{"the gateway is back", 60, 20, false},
	{"", 60, 20, false},
	{"all is well", 60, 20, false},
}

var (
	wanted  = []string{"kettle", "mug", "kettle", "teapot", "kettle", "sencha", "kettle"}
	origins = []string{"web", "mobile", "web", "partner", "mobile"}
)

// takings are what the customers of one scene got.
type takings struct{ pages, busy, paid, invoiced, lost atomic.Int64 }

// play spreads a scene's customers over one second.
func (s scene) play(ctx context.Context, shop *Shop) *takings {
	shop.gatewayDown.Store(s.gatewayDown)
	var got takings
	var customers sync.WaitGroup
	arrive := func(entrance string, n int, visit func(ctx context.Context, sku string) *atomic.Int64) {
		ctx := sentinel.WithEntrance(ctx, entrance)
		for i := range n {
			customers.Go(func() {
				time.Sleep(time.Duration(i) * time.Second / time.Duration(n))
				visit(sentinel.WithOrigin(ctx, origins[i%len(origins)]), wanted[i%len(wanted)]).Add(1)
			})
		}
	}
	arrive("browse", s.views, func(ctx context.Context, sku string) *atomic.Int64 {
		switch page, err := shop.View(ctx, sku); {
		case err != nil:
			return &got.lost
		case page.Busy:
			return &got.busy
		}
		return &got.pages
	})
	arrive("checkout", s.orders, func(ctx context.Context, sku string) *atomic.Int64 {
		switch receipt, err := shop.Order(ctx, sku); {
		case err != nil:
			return &got.lost
		case receipt.Invoiced:
			return &got.invoiced
		}
		return &got.paid
	})
	time.Sleep(time.Second)
	customers.Wait()
	return &got
}

// tell plays the story once, with a line for each second and the call tree at the end.
func tell(ctx context.Context, out io.Writer, engine *sentinel.Engine) {
	ctx, shop := sentinel.WithEngine(ctx, engine), new(Shop)
	const line = "%3v  %-20v %6v %10v  %5v %9v  %6v  %v\n"
	fmt.Fprintf(out, line, "s", "", "pages", "busy pages", "paid", "invoiced", "errors", "breaker")
	for i, s := range story {
		got := s.play(ctx, shop)
		fmt.Fprintf(out, line, i+1, s.title, got.pages.Load(), got.busy.Load(), got.paid.Load(), got.invoiced.Load(), got.lost.Load(), breaker(engine))
	}
	fmt.Fprintf(out, "\nBusy pages came from View's block handler, and invoices from charge's fallback.\n\n%v", engine.Tree())
}

func breaker(engine *sentinel.Engine) sentinel.BreakerState {
	charge, _ := engine.Resource("payment.charge")
	for _, r := range charge.Rules {
		if r.Breaker != "" {
			return r.Breaker
		}
	}
	return "none"
}
