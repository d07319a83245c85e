package reviews

import (
	"cmp"
	"context"
	"slices"

	"github.com/conclave/conclave/consensus"
	"github.com/conclave/conclave/internal/roster"
	"github.com/conclave/conclave/internal/view"
	"github.com/conclave/conclave/internal/wire"
	"github.com/conclave/conclave/thread"
)

const maxBudgetSeconds = 7 * 24 * 3600

// Place reserves a thread's next turn for a named harness.
func (s *Service) Place(ctx context.Context, caller *roster.Caller, id string, req wire.PlacementRequest) (placed *wire.Placement, err error) {
	_, err = s.Update(ctx, caller, id, func(tx *Tx) error {
		err := cmp.Or(
			caller.Require(thread.RoleOrchestrator),
			thread.CheckName("harness", req.Harness),
			thread.RequireText("idempotency_key", req.IdempotencyKey, thread.MaxTitle),
		)
		if err != nil {
			return err
		}
		if b := req.Budget; b.WallSeconds < 0 || b.WallSeconds > maxBudgetSeconds || b.MaxSteps < 0 {
			return thread.Invalidf("budget", "must have positive figures, and at most a week")
		}
		wanted := thread.Placement{By: caller.Slug, Key: req.IdempotencyKey, Harness: req.Harness, Budget: req.Budget, ExpiresAt: tx.Now.Add(s.Lease)}
		if first, err := consensus.Placed(tx.Thread, wanted); err != nil {
			return err
		} else if first != nil {
			placed = view.Placement(first)
			return nil
		}
		connected, err := s.Roster.Connected(ctx, req.Harness)
		if err != nil {
			return err
		}
		if err := consensus.Place(tx.Thread, wanted, connected, tx.Roster, tx.Now); err != nil {
			return err
		}
		placed = view.Placement(tx.PlacementIn(thread.PlacementReserved))
		return nil
	})
	return placed, err
}

// Placement reads a placement.
func (s *Service) Placement(ctx context.Context, caller *roster.Caller, id, placement string) (*wire.Placement, error) {
	j, err := s.Read(ctx, caller, id)
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(j.Placements, func(p thread.Placement) bool { return p.ID == placement })
	if i < 0 {
		return nil, thread.Refuse(thread.NotFound, "the thread has no placement with that id; take it from the answer to your request")
	}
	return view.Placement(&j.Placements[i]), nil
}

// RecordFix notes an author's claim that a commit fixes some findings. An agent records it right after its push, so
// a commit that the thread has not heard of yet is looked up on GitHub.
func (s *Service) RecordFix(ctx context.Context, caller *roster.Caller, id string, req wire.FixRequest) (*wire.Fix, error) {
	j, err := s.Read(ctx, caller, id)
	if err != nil {
		return nil, err
	}
	mayBeAuthor := len(caller.Logins) > 0 || consensus.CheckAuthor(j.Thread, caller.Harness) == nil
	if mayBeAuthor && j.LastRoundAt(req.Commit) == 0 {
		if _, err := s.Reread(ctx, j.Pull.RepoID, j.Pull.Number, nil); err != nil {
			return nil, err
		}
	}
	var fix *thread.Fix
	j, err = s.Update(ctx, caller, id, func(tx *Tx) (err error) {
		fix, err = consensus.RecordFix(tx.Thread, caller.Harness, req.Commit, req.FindingIDs, req.Note, tx.Roster, tx.Now)
		return err
	})
	if err == nil && fix.Note.Omitted() {
		err = s.Fill(ctx, j.Thread)
	}
	if err != nil {
		return nil, err
	}
	return new(view.Fix(fix)), nil
}

// Reply sends an author's word on a finding to the reviewers who confirm it.
func (s *Service) Reply(ctx context.Context, caller *roster.Caller, id, finding string, req wire.ReplyRequest) (*wire.Reply, error) {
	j, err := s.Update(ctx, caller, id, func(tx *Tx) error {
		return consensus.ReplyAsAuthor(tx.Thread, caller.Harness, finding, req.Body, tx.Roster, tx.Now)
	})
	if err != nil {
		return nil, err
	}
	replies := j.Thread.Findings[j.FindingIndex(finding)].Replies
	return new(view.Reply(&replies[len(replies)-1])), nil
}
