package turns

import (
	"context"
	"time"

	"github.com/conclave/conclave/internal/roster"
	"github.com/conclave/conclave/internal/store"
	"github.com/conclave/conclave/internal/wire"
	"github.com/conclave/conclave/thread"
	"github.com/conclave/conclave/turnlock"
)

// Held reads one of the caller's turns, while it lives.
func (s *Service) Held(ctx context.Context, caller *roster.Caller, turnID string) (*Held, error) {
	id, desk, err := s.parse(caller, turnID)
	if err != nil {
		return nil, err
	}
	return desk.Held(ctx, caller, id)
}

// Heartbeat renews a turn's lease, up to its budget. It writes only the lock.
func (s *Service) Heartbeat(ctx context.Context, caller *roster.Caller, turnID string) (*wire.Heartbeat, error) {
	held, err := s.Held(ctx, caller, turnID)
	if err != nil {
		return nil, err
	}
	now := s.store.Now()
	ttl := min(held.Lease, held.Deadline.Sub(now))
	if ttl < time.Millisecond {
		return nil, ErrLost
	}
	c := &store.Commit{}
	c.Lock(turnlock.Renew(lockKey(held.ID), held.ID, ttl))
	if err := lockRefusal(s.store.Commit(ctx, c)); err != nil {
		return nil, err
	}
	return &wire.Heartbeat{ExpiresAt: now.Add(ttl), Superseded: held.Superseded}, s.roster.Seen(ctx, caller.Slug)
}

// Release gives a turn back. With a time to retry after, it first pauses the harness, so that the freed turn is not
// handed straight back to it.
func (s *Service) Release(ctx context.Context, caller *roster.Caller, turnID string, req wire.ReleaseRequest) error {
	id, desk, err := s.parse(caller, turnID)
	if err != nil {
		return err
	}
	if req.RetryAfterSeconds < 0 {
		return thread.Invalidf("retry_after_seconds", "must not be negative")
	}
	quota := req.RetryAfterSeconds > 0
	if quota {
		if _, err := desk.Held(ctx, caller, id); err != nil {
			return err
		}
		if err := s.roster.Pause(ctx, caller, req.RetryAfterSeconds); err != nil {
			return err
		}
	}
	// A reason is often a program's last words. Refusing it would only keep the lock held.
	return desk.Release(ctx, caller, id, thread.Clip(thread.Redact(req.Reason), thread.MaxBody), quota)
}
