package turns

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/conclave/conclave/internal/roster"
	"github.com/conclave/conclave/internal/store"
	"github.com/conclave/conclave/internal/wire"
	"github.com/conclave/conclave/thread"
)

// An offer whose claim fails for want of GitHub rests for a time that doubles.
const (
	firstRest = 2 * time.Second
	maxRest   = 2 * time.Minute
)

func normalize(caller *roster.Caller, req *wire.NextRequest) error {
	if err := checkTaker(caller, req.ClaimRequest); err != nil {
		return err
	}
	if req.WaitSeconds < 0 || req.WaitSeconds > wire.MaxWaitSeconds {
		return thread.Invalidf("wait_seconds", "must be 0 to %d", wire.MaxWaitSeconds)
	}
	if len(req.Kinds) == 0 {
		req.Kinds = []thread.Kind{thread.KindReview}
	}
	takesAny := false
	for i := range req.Kinds {
		if err := thread.OneOf(fmt.Sprintf("kinds[%d]", i), &req.Kinds[i], thread.Kinds); err != nil {
			return err
		}
		takesAny = takesAny || caller.Takes(req.Kinds[i])
	}
	if !takesAny {
		return thread.Refuse(thread.Forbidden, "the roles of %s, %v, take no turn of the kinds %v; ask for other kinds", caller.Slug, caller.Roles, req.Kinds)
	}
	return nil
}

// Next takes the oldest turn on offer to the caller, waiting for one if asked to. It returns nil if there is none.
func (s *Service) Next(ctx context.Context, caller *roster.Caller, req wire.NextRequest) (*wire.Turn, error) {
	if err := normalize(caller, &req); err != nil {
		return nil, err
	}
	k := newSeeker(caller, req.ClaimRequest)
	deadline := k.since.Add(time.Duration(req.WaitSeconds) * time.Second)
	for {
		o, err := s.await(ctx, caller, &req, k, deadline)
		if o == nil {
			return nil, err
		}
		turn := o.claimed
		if turn == nil {
			turn, err = s.claim(ctx, caller, o.subject, req.ClaimRequest)
		}
		code := thread.CodeOf(err)
		switch {
		case turn != nil:
			s.waited.Observe(time.Since(o.heardAt).Seconds())
			return s.handOver(ctx, caller, o.subject, turn)
		case ctx.Err() != nil, errors.Is(err, store.ErrUnavailable), code == thread.Unauthenticated:
			s.board.putBack(o)
			return nil, err
		case code != "" && code != thread.Unavailable:
			k.refused[o] = true
			s.board.putBack(o)
		default:
			s.log.WarnContext(ctx, "a turn on offer could not be claimed", "subject", o.subject, "error", err)
			k.failing[o.shelf.audience.RepoID] = true
			o.failures++
			time.AfterFunc(min(firstRest<<min(o.failures-1, 8), maxRest), func() { s.board.putBack(o) })
		}
	}
}

// await gets the seeker an offer, or nil at the deadline.
func (s *Service) await(ctx context.Context, caller *roster.Caller, req *wire.NextRequest, k *seeker, deadline time.Time) (*offer, error) {
	for {
		wakes := s.board.wakes.Load()
		snapshot, err := s.roster.Current(ctx)
		if err != nil {
			return nil, err
		}
		if err := caller.CheckCurrent(snapshot.Roster); err != nil {
			return nil, err
		}
		if err := s.roster.Seen(ctx, caller.Slug); err != nil {
			return nil, err
		}
		h, now := snapshot.Harnesses[caller.Slug], s.store.Now()
		k.aim(h, req, snapshot, now)
		if o := s.board.take(k); o != nil {
			return o, nil
		}
		wait := time.Until(deadline)
		switch {
		case s.board.wakes.Load() != wakes: // the roster changed before the seeker was queued
			if o := s.board.leave(k); o != nil {
				return o, nil
			}
			continue
		case wait <= 0: // "none" is only said once every replica's commits have been heard
			err := s.store.Sync(ctx)
			if o := s.board.leave(k); o != nil {
				return o, nil
			}
			return nil, err
		case h.Paused(now):
			wait = min(wait, h.PausedUntil.Sub(now))
		}
		if o, done := s.sleep(ctx, k, wait, deadline); o != nil || done {
			return o, ctx.Err()
		}
	}
}

// sleep waits on the board for a queued seeker. It is done when the poll should end.
func (s *Service) sleep(ctx context.Context, k *seeker, wait time.Duration, deadline time.Time) (o *offer, done bool) {
	if len(k.failing) > 0 {
		wait = min(wait, firstRest)
	}
	timer := time.NewTimer(wait)
	defer timer.Stop()
	select {
	case o := <-k.woken:
		return o, false
	case <-timer.C:
		o := s.board.leave(k)
		clear(k.failing)
		return o, !time.Now().Before(deadline)
	case <-ctx.Done():
	case <-s.stopped:
	}
	return s.board.leave(k), true
}
