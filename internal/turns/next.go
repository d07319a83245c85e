package turns

import (
	"context"
	"errors"
	"fmt"
	"strings"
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

// Claim takes the next turn on one subject.
func (s *Service) Claim(ctx context.Context, caller *roster.Caller, subject string, req wire.ClaimRequest) (*wire.Turn, error) {
	if err := checkTaker(caller, req); err != nil {
		return nil, err
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	desk := s.deskOf(subject)
	if desk == nil {
		return nil, thread.Refuse(thread.NotFound, "nothing has that id; GET /v1/threads lists the threads")
	}
	lease := min(s.limits.Lease, s.limits.Budget)
	if req.LeaseSeconds > 0 && req.LeaseSeconds <= int(lease/time.Second) {
		lease = time.Duration(req.LeaseSeconds) * time.Second
	}
	// The claim outlives its caller, so that a turn taken for one who has hung up is known, and given back.
	lasting := context.WithoutCancel(ctx)
	turn, err := desk.Claim(lasting, caller, subject, func(now time.Time) thread.Turn {
		return thread.Turn{
			ID: newID(subject, caller.Slug), Harness: caller.Slug, Family: caller.Family, Lease: lease,
			ClaimedAt: now, ExpiresAt: now.Add(lease), Deadline: now.Add(s.limits.Budget), MaxSteps: s.limits.MaxSteps,
		}
	})
	switch {
	case err != nil:
		return nil, err
	case ctx.Err() != nil:
		return nil, errors.Join(ctx.Err(), desk.Release(lasting, caller, ID{Text: turn.ID, Subject: subject}, "the caller hung up", true))
	}
	if err := s.roster.Seen(ctx, caller.Slug); err != nil {
		s.log.WarnContext(ctx, "presence was not stored", "error", err)
	}
	return turn, nil
}

func checkTaker(caller *roster.Caller, req wire.ClaimRequest) error {
	if !caller.Joined {
		return thread.Refuse(thread.Forbidden, "only a joined harness takes turns; make an invite and join with it")
	}
	if req.LeaseSeconds < 0 {
		return thread.Invalidf("lease_seconds", "must be 1 or more")
	}
	return nil
}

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
	if err := s.roster.Seen(ctx, caller.Slug); err != nil {
		return nil, err
	}
	k := newSeeker()
	deadline := k.since.Add(time.Duration(req.WaitSeconds) * time.Second)
	for {
		o, err := s.await(ctx, caller, &req, k, deadline)
		if o == nil {
			return nil, err
		}
		turn, err := s.Claim(ctx, caller, o.subject, req.ClaimRequest)
		code := thread.CodeOf(err)
		switch {
		case err == nil:
			s.waited.Observe(time.Since(o.heardAt).Seconds())
			return turn, nil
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
	if o := s.board.leave(k); o != nil {
		s.board.putBack(o)
	}
	return nil, true
}

// Offered lists, oldest first, the reviews that the caller could claim in the repositories for which in holds. Each
// is "stamp_subject", and serves as the cursor for those after it.
func (s *Service) Offered(ctx context.Context, caller *roster.Caller, in func(repoID int64) bool, cursor string, limit int) ([]string, error) {
	if !caller.Joined {
		return nil, nil
	}
	snapshot, err := s.roster.Current(ctx)
	if err != nil {
		return nil, err
	}
	if err := s.store.Sync(ctx); err != nil {
		return nil, err
	}
	var k seeker
	k.aim(caller.Harness, &wire.NextRequest{Kinds: []thread.Kind{thread.KindReview}}, snapshot, s.store.Now())
	var places []string
	for _, o := range s.board.after(cursor, limit, func(a *thread.Audience) bool { return in(a.RepoID) && k.wants(a) }) {
		place, _, _ := strings.Cut(o.member, " ")
		places = append(places, place)
	}
	return places, nil
}
