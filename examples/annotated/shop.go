package main

//go:generate go tool sentinel-gen

import (
	"context"
	"errors"
	"sync/atomic"
	"time"
)

var (
	errNoSuchProduct = errors.New("no such product")
	errGatewayDown   = errors.New("payment gateway: connection refused")
)

var prices = map[string]int{"kettle": 3900, "teapot": 2400, "mug": 900, "sencha": 1200}

// A Page shows one product.
type Page struct {
	SKU   string
	Cents int
	Busy  bool // the visitor is asked to come back
}

// A Receipt confirms an order.
type Receipt struct {
	Cents    int
	Invoiced bool // it will be paid later
}

// A Shop sells tea things.
type Shop struct {
	gatewayDown atomic.Bool
}

// View renders a product's page. An unknown product is an answer, not a failure.
//
//sentinel:resource product.view blockHandler=busyPage ignore=errNoSuchProduct
func (s *Shop) View(ctx context.Context, sku string) (Page, error) {
	return s.guardView(ctx, sku) // written by sentinel-gen; edit unguardedView
}

func (s *Shop) unguardedView(ctx context.Context, sku string) (Page, error) {
	cents, ok := prices[sku]
	if !ok {
		return Page{}, errNoSuchProduct
	}
	return Page{SKU: sku, Cents: cents}, work(ctx, 3*time.Millisecond)
}

func busyPage(_ context.Context, sku string) (Page, error) {
	return Page{SKU: sku, Busy: true}, nil
}

// Order sells one product. The calls that it makes hang under it in the call tree.
//
//sentinel:resource order.place
func (s *Shop) Order(ctx context.Context, sku string) (Receipt, error) {
	return s.guardOrder(ctx, sku) // written by sentinel-gen; edit unguardedOrder
}

func (s *Shop) unguardedOrder(ctx context.Context, sku string) (Receipt, error) {
	if err := s.reserve(ctx, sku); err != nil {
		return Receipt{}, err
	}
	return s.charge(ctx, prices[sku])
}

//sentinel:resource stock.reserve params=sku
func (s *Shop) reserve(ctx context.Context, sku string) error {
	return s.guardReserve(ctx, sku) // written by sentinel-gen; edit unguardedReserve
}

func (s *Shop) unguardedReserve(ctx context.Context, sku string) error {
	return work(ctx, time.Duration(len(sku))*time.Millisecond)
}

//sentinel:resource payment.charge fallback=invoice timeout=200ms
func (s *Shop) charge(ctx context.Context, cents int) (Receipt, error) {
	return s.guardCharge(ctx, cents) // written by sentinel-gen; edit unguardedCharge
}

func (s *Shop) unguardedCharge(ctx context.Context, cents int) (Receipt, error) {
	if s.gatewayDown.Load() {
		return Receipt{}, errGatewayDown
	}
	return Receipt{Cents: cents}, work(ctx, 20*time.Millisecond)
}

// invoice keeps the sale when the card cannot be charged.
func (s *Shop) invoice(_ context.Context, cents int) (Receipt, error) {
	return Receipt{Cents: cents, Invoiced: true}, nil
}

// work stands in for a database or a remote service.
func work(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
