package main

import (
	"context"
	"errors"
	"fmt"
)

//go:generate go tool sentinel-gen ./...

//sentinel:resource user.get blockHandler=busy
func GetUser(ctx context.Context, id int) (string, error) {
	return load(ctx, id)
}

//sentinel:resource price.quote fallback=listPrice
func Quote(ctx context.Context, sku string) (string, error) {
	return askSupplier(ctx, sku)
}

func busy() (string, error)      { return "try again soon", nil }
func listPrice() (string, error) { return "list price", nil }

var supplierCalls int

func load(context.Context, int) (string, error) { return "a user", nil }

func askSupplier(context.Context, string) (string, error) {
	supplierCalls++
	return "", errors.New("the supplier is down")
}

func main() {
	ctx, answers := context.Background(), map[string]int{}
	for id := range 1000 {
		user, _ := GetUser(ctx, id)
		price, _ := Quote(ctx, "kettle")
		answers[user]++
		answers[price]++
	}
	fmt.Printf("1000 calls of GetUser: %d ran, %d got \"try again soon\"\n", answers["a user"], answers["try again soon"])
	fmt.Printf("1000 calls of Quote: %d reached the failing supplier, %d got the list price\n", supplierCalls, answers["list price"])
}
