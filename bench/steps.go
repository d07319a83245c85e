package main

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/conclave/conclave/bench/rig"
)

// inMB marks a step's figure as memory.
const inMB = ", memory"

// allocating times a step, and notes what the server allocates for it and for the jobs that follow.
func allocating(ctx context.Context, w *stopwatch, c *rig.Conclave, name string, step func() error) {
	w.untimed(name, func() error {
		bytes, err := c.Allocated(ctx, func() { w.time(name, step) })
		w.add(name+inMB, bytes/megabyte)
		return err
	})
}

// cli runs a command as the admin.
func (b *bench) cli(ctx context.Context, c *rig.Conclave, args ...string) func() error {
	return func() error {
		_, err := b.asAdmin(ctx, c, args)
		return err
	}
}

// prints runs a command as the admin, which must print a text so many times.
func (b *bench) prints(ctx context.Context, c *rig.Conclave, text string, times int, args ...string) func() error {
	return func() error {
		out, err := b.asAdmin(ctx, c, args)
		return cmp.Or(err, expect("the count of "+text, strings.Count(out, text), times))
	}
}

func (b *bench) asAdmin(ctx context.Context, c *rig.Conclave, args []string) (string, error) {
	env := append(slices.Clone(c.Env), "CONCLAVE_URL="+c.URL, "CONCLAVE_TOKEN="+rig.AdminToken)
	return rig.Output(b.Command(ctx, env, append([]string{b.Binary}, args...)...))
}

// expect keeps a step that did nothing from passing as fast.
func expect[T comparable](what string, got, want T) error {
	if got != want {
		return fmt.Errorf("%s is %v, not %v", what, got, want)
	}
	return nil
}

// until is a step and the wait for its effect on GitHub.
func until(ctx context.Context, step func() error, shows func() bool) func() error {
	return func() error {
		if err := step(); err != nil {
			return err
		}
		return rig.Until(ctx, "GitHub shows it", func() (bool, error) { return shows(), nil })
	}
}
