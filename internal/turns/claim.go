package turns

import (
	"context"
	"errors"
	"time"

	"github.com/conclave/conclave/internal/roster"
	"github.com/conclave/conclave/internal/wire"
	"github.com/conclave/conclave/thread"
)

// Claim takes the next turn on one subject.
func (s *Service) Claim(ctx context.Context, caller *roster.Caller, subject string, req wire.ClaimRequest) (*wire.Turn, error) {
	if err := checkTaker(caller, req); err != nil {
		return nil, err
	}
	turn, err := s.claim(ctx, caller, subject, req)
	if err != nil {
		return nil, err
	}
	return s.handOver(ctx, caller, subject, turn)
}

// claim outlives its caller, so that a turn taken for one who has hung up is known, and given back.
func (s *Service) claim(ctx context.Context, caller *roster.Caller, subject string, req wire.ClaimRequest) (*wire.Turn, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	desk := s.deskOf(subject)
	if desk == nil {
		return nil, thread.Refuse(thread.NotFound, "nothing has that id; GET /v1/threads lists the threads")
	}
	turn, err := desk.Claim(context.WithoutCancel(ctx), caller, subject, s.start(caller, subject, req))
	if err != nil {
		s.doubt(caller, subject, turn, err)
		return nil, err
	}
	return turn, nil
}

func (s *Service) start(caller *roster.Caller, subject string, req wire.ClaimRequest) Start {
	lease := min(s.limits.Lease, s.limits.Budget)
	if req.LeaseSeconds > 0 && req.LeaseSeconds <= int(lease/time.Second) {
		lease = time.Duration(req.LeaseSeconds) * time.Second
	}
	return func(now time.Time) thread.Turn {
		return thread.Turn{
			ID: newID(subject, caller.Slug), Harness: caller.Slug, Family: caller.Family, Lease: lease,
			ClaimedAt: now, ExpiresAt: now.Add(lease), Deadline: now.Add(s.limits.Budget), MaxSteps: s.limits.MaxSteps,
		}
	}
}

// handOver ends a claim that has been committed.
func (s *Service) handOver(ctx context.Context, caller *roster.Caller, subject string, turn *wire.Turn) (*wire.Turn, error) {
	if err := ctx.Err(); err != nil {
		id := ID{Text: turn.ID, Subject: subject}
		return nil, errors.Join(err, s.deskOf(subject).Release(context.WithoutCancel(ctx), caller, id, "the caller hung up", true))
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
