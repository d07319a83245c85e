// Package throttle keeps GitHub's rate limits in the store, so that every replica respects them.
package throttle

import (
	"context"
	"strconv"
	"time"

	"github.com/conclave/conclave/internal/store"
)

// Shared is a github.Throttle.
type Shared struct{ Store store.Store }

type limits struct {
	PausedUntil time.Time `json:"paused_until,omitzero"`
	NextWrite   time.Time `json:"next_write,omitzero"`
}

func key(installation int64) string { return "throttle/" + strconv.FormatInt(installation, 10) }

// PausedUntil is the latest time given to Pause.
func (s Shared) PausedUntil(ctx context.Context, installation int64) (time.Time, error) {
	l, _, err := store.Load[limits](ctx, s.Store, key(installation))
	return l.PausedUntil, err
}

// Pause stops an installation's calls until then, unless they are stopped for longer.
func (s Shared) Pause(ctx context.Context, installation int64, until time.Time) error {
	return store.Edit(ctx, s.Store, key(installation), func(l *limits, _ *store.Commit) error {
		if until.After(l.PausedUntil) {
			l.PausedUntil = until
		}
		return nil
	})
}

// NextWrite takes an installation's next slot, and says how far off it is.
func (s Shared) NextWrite(ctx context.Context, installation int64, gap time.Duration) (wait time.Duration, err error) {
	err = store.Edit(ctx, s.Store, key(installation), func(l *limits, _ *store.Commit) error {
		now := s.Store.Now()
		wait = max(l.NextWrite.Sub(now), 0)
		l.NextWrite = now.Add(wait + gap)
		return nil
	})
	return wait, err
}
