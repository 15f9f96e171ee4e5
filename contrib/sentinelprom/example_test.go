package sentinelprom_test

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/sentinel/sentinel/contrib/sentinelprom"
	sentinel "github.com/sentinel/sentinel/runtime"
)

func ExampleNewCollector() {
	engine, err := sentinel.New()
	if err != nil {
		log.Fatal(err)
	}
	defer engine.Close()
	mux := http.NewServeMux()

	registry := prometheus.NewRegistry()
	registry.MustRegister(sentinelprom.NewCollector(engine))
	mux.Handle("GET /metrics", promhttp.HandlerFor(registry, promhttp.HandlerOpts{}))

	if entry, ok := sentinel.TryEnter(sentinel.WithEngine(context.Background(), engine), "user.get"); ok {
		entry.Exit(nil)
	}
	w := httptest.NewRecorder()
	mux.ServeHTTP(w, httptest.NewRequest(http.MethodGet, "/metrics", nil))
	for line := range strings.Lines(w.Body.String()) {
		if strings.HasPrefix(line, "sentinel_calls_passed_total") {
			fmt.Print(line)
		}
	}
	// Output: sentinel_calls_passed_total{resource="user.get"} 1
}
