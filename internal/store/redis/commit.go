package redis

import (
	"context"
	_ "embed"
	"encoding/binary"
	"fmt"

	"github.com/conclave/conclave/internal/store"
	"github.com/conclave/conclave/turnlock"
)

//go:embed commit.lua
var commitSource string

var commitScript = newScript(commitSource)

// Commit implements [store.Store]. Once queued, a commit is seen through whatever becomes of ctx.
func (s *Store) Commit(ctx context.Context, c *store.Commit) error {
	if err := c.Validate(); err != nil {
		return err
	}
	laidOut, place := layOut(c), 0
	b, err := s.pipeline.join(ctx, &s.pipeline.commits, func(b *batch) { place = b.commit(laidOut) })
	if err == nil {
		err = failure(b.results)
	}
	if err != nil {
		return err
	}
	return refusal(c, int(binary.BigEndian.Uint32([]byte(b.results.Val()[4*place:][:4]))))
}

// refusal is the error for the step, counted from 1, that refused c.
func refusal(c *store.Commit, step int) error {
	switch {
	case step == 0:
		return nil
	case step <= len(c.Checks):
		return fmt.Errorf("%s: %w", c.Checks[step-1].Key, store.ErrConflict)
	}
	op := c.Locks[step-len(c.Checks)-1]
	if op.Action == turnlock.ActionAcquire {
		return fmt.Errorf("%s: %w", op.Key, turnlock.ErrHeld)
	}
	return fmt.Errorf("%s: %w", op.Key, turnlock.ErrLost)
}
