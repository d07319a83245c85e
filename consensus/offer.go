package consensus

import (
	"slices"
	"time"

	"github.com/conclave/conclave/thread"
)

// Offer says who the thread's next turn is for, or nil if there is none to be had now.
func (j *Judgement) Offer(t *thread.Thread, now time.Time) *thread.Audience {
	if t.Turns.Live != nil {
		return nil
	}
	return j.audience(t, now)
}

// audience is the offer that the state makes, as if no turn were live.
func (j *Judgement) audience(t *thread.Thread, now time.Time) *thread.Audience {
	if !t.Terms.Read || now.Before(settledAt(t)) {
		return nil
	}
	a := &thread.Audience{Kind: thread.KindReview, Repo: t.Pull.Repo, RepoID: t.Pull.RepoID, Outsider: t.Terms.Outsider, Authors: t.Authors}
	for _, v := range j.Voices {
		if j.Reason == Upheld && v.Replied {
			a.Answering = append(a.Answering, v.Family)
		} else if !v.News {
			a.Heard = append(a.Heard, v.Family)
		}
	}
	answerable := len(a.Answering) > 0 && j.ReviewCount < t.Terms.ReviewCap
	if !answerable && j.State != Open && j.Reason != Contested && j.Reason != Stalled {
		return nil
	}
	if p := t.PlacementIn(thread.PlacementReserved); p != nil {
		a.Reserved = p.Harness
	}
	a.Excluded = append(advised(t), t.Turns.BackingOff(now)...)
	slices.Sort(a.Heard)
	slices.Sort(a.Excluded)
	return a
}

// advised lists the advisors that have had their turn this round.
func advised(t *thread.Thread) []string {
	var slugs []string
	for _, r := range t.Advice() {
		slugs = append(slugs, r.Harness)
	}
	return slugs
}

func settledAt(t *thread.Thread) time.Time {
	round := t.Current()
	if round.Cause != thread.Pushed {
		return round.StartedAt
	}
	return round.StartedAt.Add(t.Terms.Settle)
}

// CheckClaim refuses a harness that may not take the thread's next turn, for the first reason that holds.
func (j *Judgement) CheckClaim(t *thread.Thread, h *thread.Harness, roster *thread.Roster, now time.Time) error {
	if !mayReview(t, h) {
		return thread.Refuse(thread.Forbidden, "only a joined reviewer or advisor with this repository in its scope takes turns here; use its token")
	}
	if err := checkJudge(t, h.Slug, roster); err != nil {
		return err
	}
	a := j.audience(t, now)
	heard := a != nil && a.HasHeard(h)
	switch {
	case a == nil, !a.Asks(h):
		return thread.Refuse(thread.NotOpen, "the thread is %s (%s) and offers %s no turn now; ask for the next turn to wait for one", j.State, j.Reason, h.Slug)
	case t.Turns.Live != nil:
		return turnHeld(t)
	case a.Reserved != "" && a.Reserved != h.Slug:
		return reservedFor(a.Reserved)
	case heard && j.LastReviewer != nil && j.LastReviewer.Family == h.Family:
		return thread.Refuse(thread.ConsecutiveTurn, "the %s family reviewed last; wait until another has spoken", h.Family)
	case heard, slices.Contains(advised(t), h.Slug):
		return thread.Refuse(thread.NothingNew, "nothing has happened since your last review that you need to answer; wait for a push or a reply")
	case h.Paused(now):
		return thread.Refuse(thread.BackingOff, "%s is paused until %s, as it asked; claim again then", h.Slug, h.PausedUntil.Format(time.RFC3339))
	case slices.Contains(a.Excluded, h.Slug):
		return thread.Refuse(thread.BackingOff, "%s has failed turns in this round; it is offered the thread again after a wait, or after a push", h.Slug)
	}
	return nil
}

func mayReview(t *thread.Thread, h *thread.Harness) bool {
	return h != nil && !h.Revoked && h.Takes(thread.KindReview) && h.Covers(t.Pull.Repo)
}

// checkJudge holds whenever a harness is about to judge a thread: at placement, at claim and at submit.
func checkJudge(t *thread.Thread, slug string, roster *thread.Roster) error {
	if err := roster.CheckRunning(t.Pull.RepoID, t.Pull.Repo); err != nil {
		return err
	}
	return checkSeparate(t, slug, roster)
}

// checkSeparate refuses a harness in the lineage of one of the thread's authors.
func checkSeparate(t *thread.Thread, slug string, roster *thread.Roster) error {
	if !roster.Separate(slug, t.Authors) {
		return thread.Refuse(thread.ReviewerNotSeparate, "%s is an author of this pull request, or an ancestor or descendant of one; leave it to another harness", slug)
	}
	return nil
}

func turnHeld(t *thread.Thread) error {
	return thread.Refuse(thread.TurnHeld, "%s holds the turn; try again when it has ended", t.Turns.Live.Harness)
}

func reservedFor(slug string) error {
	return thread.Refuse(thread.Reserved, "the next turn is reserved for %s; try again after it", slug)
}
