package sentinel_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"log/slog"
	"time"

	sentinel "github.com/sentinel/sentinel/runtime"
	"github.com/sentinel/sentinel/runtime/rule"
)

// withRules returns a context whose calls obey the given rules.
func withRules(yaml string) (context.Context, *sentinel.Engine) {
	engine, err := sentinel.New(sentinel.Logger(slog.New(slog.DiscardHandler)))
	if err != nil {
		log.Fatal(err)
	}
	if err := engine.Load([]byte(yaml)); err != nil {
		log.Fatal(err)
	}
	return sentinel.WithEngine(context.Background(), engine), engine
}

func sendMail(context.Context) error { return nil }

func ExampleDo() {
	ctx, engine := withRules(`flow: [{resource: mail.send, limit: 2, per: 1h}]`)
	defer engine.Close()

	for range 3 {
		err := sentinel.Do(ctx, "mail.send", sendMail)
		if blocked, ok := errors.AsType[*sentinel.BlockError](err); ok {
			fmt.Println("refused by a", blocked.Kind, "rule; try again in", blocked.RetryAfter.Round(time.Minute))
			continue
		}
		fmt.Println("sent")
	}
	// Output:
	// sent
	// sent
	// refused by a flow rule; try again in 1h0m0s
}

func ExampleEnter() {
	ctx, engine := withRules(`hotParam: [{resource: mail.send, param: tenant, limit: 10, per: 1d}]`)
	defer engine.Close()

	send := func(tenant string, recipients int) error {
		entry, err := sentinel.Enter(ctx, "mail.send", sentinel.StringParam("tenant", tenant), sentinel.Weight(recipients))
		if err != nil {
			return err
		}
		err = sendMail(entry.Context())
		entry.Exit(err)
		return err
	}
	fmt.Println(send("acme", 8), errors.Is(send("acme", 8), sentinel.ErrBlocked), send("initech", 8))
	// Output: <nil> true <nil>
}

func ExampleTryEnter() {
	ctx, engine := withRules(`authority: [{resource: audit, allow: [billing]}]`)
	defer engine.Close()

	for _, origin := range []string{"billing", "search"} {
		if entry, ok := sentinel.TryEnter(sentinel.WithOrigin(ctx, origin), "audit"); ok {
			fmt.Println("audited", origin)
			entry.Exit(nil)
		}
	}
	// Output: audited billing
}

func ExampleInit() {
	if err := sentinel.Init(); err != nil {
		log.Fatal(err)
	}
}

func ExampleNew() {
	opened := make(chan string, 1)
	engine, err := sentinel.New(sentinel.Listener(func(e sentinel.Event) {
		if e.To == sentinel.BreakerOpen {
			opened <- e.Resource
		}
	}))
	if err != nil {
		log.Fatal(err)
	}
	err = engine.LoadRules(rule.Set{
		Breaker: []rule.Breaker{{Resource: "payments", ErrorCount: 1, MinCalls: 1}},
	})
	if err != nil {
		log.Fatal(err)
	}
	defer engine.Close()
	ctx := sentinel.WithEngine(context.Background(), engine)

	fmt.Println(sentinel.Do(ctx, "payments", func(context.Context) error { return errors.New("timeout") }))
	fmt.Println("opened:", <-opened)
	// Output:
	// timeout
	// opened: payments
}

func ExampleEngine_Tree() {
	ctx, engine := withRules(`{}`)
	defer engine.Close()

	ctx = sentinel.WithEntrance(ctx, "checkout")
	_ = sentinel.Do(ctx, "order.place", func(ctx context.Context) error {
		return sentinel.Do(ctx, "mail.send", sendMail)
	})

	for n := engine.Tree(); len(n.Children) > 0; n = n.Children[0] {
		fmt.Println(n.Children[0].Kind, n.Children[0].Name, n.Children[0].Total.Passed)
	}
	// Output:
	// entrance checkout 1
	// default order.place 1
	// default mail.send 1
}
