package main

import (
	"context"
	"fmt"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/sentinel/sentinel/contrib/sentinelprom"
	sentinel "github.com/sentinel/sentinel/runtime"
)

func main() {
	registry := prometheus.NewRegistry()
	registry.MustRegister(sentinelprom.NewCollector(sentinel.Default()))
	_ = sentinel.Do(context.Background(), "user.get", func(context.Context) error { return nil })
	families, err := registry.Gather()
	fmt.Println(families, err)
}
