package sentinelgrpc

import (
	"context"
	"slices"

	"google.golang.org/grpc"

	sentinel "github.com/sentinel/sentinel/runtime"
)

// UnaryClientInterceptor guards a client's unary calls. A refused call is not
// sent, and its error is that of [Refusal].
func UnaryClientInterceptor(options ...Option) grpc.UnaryClientInterceptor {
	c := configure(options)
	return func(ctx context.Context, method string, request, reply any, conn *grpc.ClientConn, invoke grpc.UnaryInvoker, opts ...grpc.CallOption) error {
		exit, err := c.send(ctx, method, request)
		if err != nil {
			return err
		}
		defer exit(errPanicked) // only the first exit counts
		err = invoke(ctx, method, request, reply, conn, opts...)
		exit(err)
		return err
	}
}

// StreamClientInterceptor is [UnaryClientInterceptor] for streams. A stream is
// one call, in flight for as long as gRPC holds it: until its last message or
// an error is received, its context ends or its connection is closed.
func StreamClientInterceptor(options ...Option) grpc.StreamClientInterceptor {
	c := configure(options)
	return func(ctx context.Context, desc *grpc.StreamDesc, conn *grpc.ClientConn, method string, open grpc.Streamer, opts ...grpc.CallOption) (stream grpc.ClientStream, err error) {
		exit, err := c.send(ctx, method, nil)
		if err != nil {
			return nil, err
		}
		// OnFinish does not run if an interceptor further in fails or panics.
		err = errPanicked
		defer func() {
			if err != nil {
				exit(err)
			}
		}()
		return open(ctx, desc, conn, method, append(slices.Clip(opts), grpc.OnFinish(exit))...)
	}
}

// send admits an outgoing call, and returns the function that takes its result.
func (c *config) send(ctx context.Context, method string, request any) (exit func(error), err error) {
	resource := c.resource(ctx, method, true)
	if resource == "" {
		return func(error) {}, nil
	}
	entry, err := sentinel.Enter(c.context(ctx), resource, c.optionsFor(ctx, method, request)...)
	if err != nil {
		return nil, c.refuse(ctx, err)
	}
	return func(err error) { entry.Exit(outcome(err)) }, nil
}
