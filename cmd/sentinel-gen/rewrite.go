package main

import (
	"context"
	"errors"

	"github.com/sentinel/sentinel/gen"
)

func (c *call) generate() error { return c.rewrite(gen.Generate) }

func (c *call) remove() error { return c.rewrite(gen.Remove) }

// rewrite plans and writes, and starts over if an editor or another run got to a file in between.
func (c *call) rewrite(makePlan func(context.Context, gen.Config) (*gen.Plan, error)) error {
	const attempts = 5
	for attempt := 1; ; attempt++ {
		plan, err := makePlan(c.ctx, c.packages())
		if err == nil {
			err = plan.Write()
		}
		if err == nil {
			c.report(plan.Warnings)
		}
		if !errors.Is(err, gen.ErrChanged) || attempt == attempts {
			return err
		}
	}
}
