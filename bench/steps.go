package main

import (
	"context"
	"slices"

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
		env := append(slices.Clone(c.Env), "CONCLAVE_URL="+c.URL, "CONCLAVE_TOKEN="+rig.AdminToken)
		_, err := rig.Output(b.Command(ctx, env, append([]string{b.Binary}, args...)...))
		return err
	}
}
