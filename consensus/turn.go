package consensus

import (
	"fmt"
	"time"

	"github.com/conclave/conclave/thread"
)

// Claim gives the thread's next turn to a harness. The turn comes with its id, holder and times filled in; the
// round's merge base has been read.
func Claim(t *thread.Thread, turn thread.Turn, roster *thread.Roster, now time.Time) error {
	h := roster.Harnesses[turn.Harness]
	if err := Judge(t, now).CheckClaim(t, h, roster, now); err != nil {
		return err
	}
	round := t.Current()
	turn.Kind, turn.Family, turn.Advisor = thread.KindReview, h.Family, h.Has(thread.RoleAdvisor)
	turn.Round, turn.Seen, turn.HeadSHA, turn.BaseSHA = t.Round(), t.Clock, round.HeadSHA, round.MergeBase
	if p := t.PlacementIn(thread.PlacementReserved); p != nil {
		p.Status = thread.PlacementClaimed
		turn.Narrow(p.Budget)
	}
	t.Turns.Live = &turn
	t.Record(thread.Event{Type: thread.TurnClaimed, Actor: turn.Harness, Turn: turn.ID}, now)
	return nil
}

// Superseded reports whether the live turn's work is no longer wanted.
func Superseded(t *thread.Thread) bool {
	return t.Turns.Live.Round != t.Round() || t.Current().Override != nil || Exempt(t) != ""
}

// Release ends the live turn without a review. A spent quota is no failure, and nor is giving up during a halt.
func Release(t *thread.Thread, reason string, excused bool, now time.Time) {
	endTurn(t, thread.Released, !excused, thread.Event{Detail: reason}, now)
	conclude(t, "", now)
}

func endTurn(t *thread.Thread, outcome thread.Outcome, failed bool, e thread.Event, at time.Time) {
	turn := t.Turns.Live
	e.Type, e.Actor, e.Turn, e.Round = thread.TurnEnded(outcome), turn.Harness, turn.ID, turn.Round
	t.Record(e, at)
	t.Turns.End(failed && !Superseded(t), e.Detail, at)
	if p := t.PlacementIn(thread.PlacementClaimed); p != nil {
		p.Status = thread.PlacementStatus(outcome)
	}
}

// Placed is the placement that an orchestrator already made with this key, or nil. The same key for another
// request is refused.
func Placed(t *thread.Thread, wanted thread.Placement) (*thread.Placement, error) {
	for i := range t.Placements {
		if p := &t.Placements[i]; p.By == wanted.By && p.Key == wanted.Key {
			if p.Harness != wanted.Harness || p.Budget != wanted.Budget {
				return nil, thread.Refuse(thread.IdempotencyKeyReused, "that idempotency_key was used for another placement; choose a new key")
			}
			return p, nil
		}
	}
	return nil, nil
}

// Place reserves the next turn for a harness that could claim it now. The placement comes with its orchestrator,
// key, harness, budget and expiry filled in.
func Place(t *thread.Thread, p thread.Placement, connected bool, roster *thread.Roster, now time.Time) error {
	h := roster.Harnesses[p.Harness]
	if !mayReview(t, h) {
		return thread.Invalidf("harness", "must be a joined reviewer or advisor with %s in its scope", t.Pull.Repo)
	}
	if err := checkJudge(t, h.Slug, roster); err != nil {
		return err
	}
	if !connected || h.Paused(now) {
		return thread.Refuse(thread.HarnessOffline, "%s is paused, or has not asked for a turn in the last two minutes; start it or choose another", h.Slug)
	}
	if err := Judge(t, now).CheckClaim(t, h, roster, now); err != nil {
		return err
	}
	if t.PlacementIn(thread.PlacementReserved) != nil {
		return reservedFor(h.Slug)
	}
	p.ID, p.HeadSHA, p.Status = fmt.Sprintf("P%d", len(t.Placements)+1), t.Pull.HeadSHA, thread.PlacementReserved
	t.Placements = append(t.Placements, p)
	t.Record(thread.Event{Type: thread.TurnPlaced, Actor: p.By, Harness: p.Harness, Detail: p.ID}, now)
	return nil
}
