package sentinelgrpc

import (
	"context"
	"errors"
	"slices"

	"google.golang.org/grpc"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	sentinel "github.com/sentinel/sentinel/runtime"
	"github.com/sentinel/sentinel/runtime/sentinelhttp"
)

// UnaryServerInterceptor guards a server's unary methods. Each call is inbound
// traffic and starts an entrance of its resource's name.
//
// A refused call ends with the status of [Refusal], and a retry-after trailer
// if the wait is known. So does one whose handler returns a refusal from a
// call of its own, which counts as neither a success nor a failure.
func UnaryServerInterceptor(options ...Option) grpc.UnaryServerInterceptor {
	c := configure(options)
	return func(ctx context.Context, request any, info *grpc.UnaryServerInfo, handler grpc.UnaryHandler) (response any, err error) {
		err = c.serve(ctx, info.FullMethod, true, request, func(ctx context.Context) error {
			response, err = handler(ctx, request)
			return err
		})
		return response, err
	}
}

// StreamServerInterceptor is [UnaryServerInterceptor] for streaming methods. A
// stream is one call, in flight until its handler returns.
func StreamServerInterceptor(options ...Option) grpc.StreamServerInterceptor {
	c := configure(options)
	return func(service any, stream grpc.ServerStream, info *grpc.StreamServerInfo, handler grpc.StreamHandler) error {
		known := service != nil // an UnknownServiceHandler belongs to no service
		return c.serve(stream.Context(), info.FullMethod, known, nil, func(ctx context.Context) error {
			return handler(service, serverStream{stream, ctx})
		})
	}
}

type serverStream struct {
	grpc.ServerStream
	ctx context.Context
}

func (s serverStream) Context() context.Context { return s.ctx }

func (c *config) serve(ctx context.Context, method string, known bool, request any, handle func(context.Context) error) error {
	resource := c.resource(ctx, method, known)
	ctx = c.context(ctx)
	if resource == "" {
		return c.answer(ctx, handle(ctx))
	}
	ctx = sentinel.WithEntrance(ctx, resource)
	entry, err := sentinel.Enter(ctx, resource, append(slices.Clip(c.optionsFor(ctx, method, request)), sentinel.Inbound())...)
	if err == nil {
		defer entry.Exit(errPanicked) // only the first Exit counts
		err = handle(entry.Context())
		entry.Exit(outcome(err))
	}
	return c.answer(ctx, err)
}

// answer turns a refusal into its status. It leaves other errors to gRPC, as
// it does a refusal to which the handler gave a status of its own.
func (c *config) answer(ctx context.Context, err error) error {
	blocked, refused := errors.AsType[*sentinel.BlockError](err)
	if !refused {
		return err
	}
	var withStatus interface{ GRPCStatus() *status.Status }
	if errors.As(err, &withStatus) {
		if _, ours := withStatus.(refusal); !ours {
			return err
		}
	}
	if after := sentinelhttp.RetryAfter(blocked); after != "" {
		_ = grpc.SetTrailer(ctx, metadata.Pairs("retry-after", after)) // fails only if the call is over
	}
	return c.refuse(ctx, blocked)
}
