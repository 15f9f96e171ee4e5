package sentinelgrpc_test

import (
	"context"
	"fmt"
	"log"
	"net"
	"strings"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/health"
	"google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"github.com/sentinel/sentinel/contrib/sentinelgrpc"
	sentinel "github.com/sentinel/sentinel/runtime"
)

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func engineWith(rules string) *sentinel.Engine {
	engine := must(sentinel.New())
	return must(engine, engine.Load([]byte(rules)))
}

func caller(ctx context.Context) string {
	return strings.Join(metadata.ValueFromIncomingContext(ctx, "x-caller"), ",")
}

func Example() {
	engine := engineWith(`authority: [{resource: /grpc.health.v1.Health/Check, deny: [crawler]}]`)
	defer engine.Close()
	defer sentinel.SetDefault(sentinel.SetDefault(engine))

	server := grpc.NewServer(
		grpc.ChainUnaryInterceptor(sentinelgrpc.UnaryServerInterceptor(sentinelgrpc.Origin(caller))),
		grpc.ChainStreamInterceptor(sentinelgrpc.StreamServerInterceptor(sentinelgrpc.Origin(caller))),
	)
	grpc_health_v1.RegisterHealthServer(server, health.NewServer())
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	go func() { _ = server.Serve(listener) }()
	defer server.Stop()

	target, credentials := listener.Addr().String(), insecure.NewCredentials()
	conn, err := grpc.NewClient(target, grpc.WithTransportCredentials(credentials),
		grpc.WithChainUnaryInterceptor(sentinelgrpc.UnaryClientInterceptor()),
		grpc.WithChainStreamInterceptor(sentinelgrpc.StreamClientInterceptor()),
	)
	client := grpc_health_v1.NewHealthClient(must(conn, err))
	defer conn.Close()

	for _, name := range []string{"billing", "crawler"} {
		ctx := metadata.AppendToOutgoingContext(context.Background(), "x-caller", name)
		_, err := client.Check(ctx, &grpc_health_v1.HealthCheckRequest{})
		fmt.Println(name, status.Code(err))
	}
	// Output:
	// billing OK
	// crawler PermissionDenied
}
