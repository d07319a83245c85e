package turns

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/conclave/conclave/internal/store"
	"github.com/conclave/conclave/thread"
	"github.com/conclave/conclave/turnlock"
)

func lockKey(turnID string) string {
	subject, _, _ := strings.Cut(turnID, ".")
	return "turn/" + subject
}

// Look brings a live turn's ExpiresAt up to date with its lock. Heartbeats only ever move it later, so unless exact is
// set the lock is read only once the recorded time has passed.
func (s *Service) Look(ctx context.Context, ts *thread.Turns, exact bool) error {
	turn := ts.Live
	if turn == nil || !exact && s.store.Now().Before(turn.ExpiresAt) {
		return nil
	}
	lease, err := s.store.Lease(ctx, lockKey(turn.ID))
	if err != nil {
		return fmt.Errorf("read the lock of turn %s: %w", turn.ID, err)
	}
	if lease.Token == turn.ID {
		turn.ExpiresAt = lease.ExpiresAt
	}
	return nil
}

// Commit commits c together with the steps on the lock that take a subject from one live turn to the next; either
// may be nil. The events say how the first one ended: a submission or a release needs the lock to be still held.
func (s *Service) Commit(ctx context.Context, c *store.Commit, before, after *thread.Turn, events []thread.Event) error {
	var outcome thread.Outcome
	if before != nil && (after == nil || after.ID != before.ID) {
		outcome = outcomeOf(before, events)
		if outcome == thread.Submitted || outcome == thread.Released {
			c.Lock(turnlock.Release(lockKey(before.ID), before.ID))
		} else {
			c.Lock(turnlock.Drop(lockKey(before.ID), before.ID))
		}
	}
	if after != nil && (before == nil || after.ID != before.ID) {
		c.Lock(turnlock.Acquire(lockKey(after.ID), after.ID, after.Lease))
	}
	err := lockRefusal(s.store.Commit(ctx, c))
	if err == nil && outcome != "" {
		s.ended.WithLabelValues(string(before.Kind), string(outcome)).Inc()
	}
	return err
}

func outcomeOf(turn *thread.Turn, events []thread.Event) thread.Outcome {
	for _, outcome := range []thread.Outcome{thread.Submitted, thread.Released, thread.Revoked} {
		ended := thread.TurnEnded(outcome)
		if slices.ContainsFunc(events, func(e thread.Event) bool { return e.Turn == turn.ID && e.Type == ended }) {
			return outcome
		}
	}
	return thread.Expired
}

func lockRefusal(err error) error {
	switch {
	case errors.Is(err, turnlock.ErrLost):
		return ErrLost
	case errors.Is(err, turnlock.ErrHeld):
		return thread.Refuse(thread.TurnHeld, "another harness holds the turn; try again when it has ended")
	}
	return err
}
