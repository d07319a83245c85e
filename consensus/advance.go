package consensus

import (
	"slices"
	"strings"
	"time"

	"github.com/conclave/conclave/gate"
	"github.com/conclave/conclave/thread"
)

// Advance brings a thread up to date with the time and the roster: it ends a lapsed turn or reservation, learns who
// its authors are, and voids what a revoked harness said in its favour. The live turn's ExpiresAt is the lock's.
func Advance(t *thread.Thread, roster *thread.Roster, now time.Time) {
	before := len(t.Events)
	if outcome, at := t.Turns.Lapsed(roster, now); outcome != "" {
		// Nobody can submit during a halt, so a lease that runs out then is not the holder's fault.
		failed := outcome == thread.Expired && roster.HaltOn(t.Pull.RepoID, t.Pull.Repo) == nil
		endTurn(t, outcome, failed, thread.Event{Detail: "the turn " + lapses[outcome]}, at)
	}
	if p := t.PlacementIn(thread.PlacementReserved); p != nil && (!now.Before(p.ExpiresAt) || roster.IsRevoked(p.Harness)) {
		p.Status = thread.PlacementStatus(thread.Expired)
		t.Record(thread.Event{Type: thread.PlacementExpired, Harness: p.Harness, Detail: p.ID}, now)
	}
	if !t.Pull.Merged {
		for _, slug := range roster.WritingAs(t.Logins...) {
			addAuthor(t, slug, roster, now)
		}
		for i := range t.Reviews {
			if r := &t.Reviews[i]; !r.Void && roster.IsRevoked(r.Harness) {
				void(t, r, "it was revoked", now)
			}
		}
	}
	if len(t.Events) > before {
		conclude(t, "", now)
	}
}

var lapses = map[thread.Outcome]string{thread.Expired: "ran out of time", thread.Revoked: "ended with its harness's revocation"}

// addAuthor also voids what the author's lineage has said for the current head and since the author's first push, as
// the news of who pushed can come after the reviews.
func addAuthor(t *thread.Thread, slug string, roster *thread.Roster, now time.Time) {
	at, known := slices.BinarySearch(t.Authors, slug)
	if known {
		return
	}
	t.Authors = slices.Insert(t.Authors, at, slug)
	t.Record(thread.Event{Type: thread.AuthorAdded, Harness: slug}, now)
	for i := range t.Reviews {
		r := &t.Reviews[i]
		current := t.RoundAt(r.Round).HeadSHA == t.Pull.HeadSHA || slices.Contains(t.Current().Carried, i)
		if !r.Void && !roster.Separate(r.Harness, []string{slug}) && (current || pushedBy(t.Rounds[:r.Round], slug, roster)) {
			void(t, r, "it is not separate from the author "+slug, now)
		}
	}
}

func pushedBy(rounds []thread.Round, slug string, roster *thread.Roster) bool {
	return slices.ContainsFunc(rounds, func(r thread.Round) bool {
		return slices.Contains(roster.WritingAs(strings.ToLower(r.Pusher)), slug)
	})
}

// void takes back a review's approval and its votes against findings. What it raised and confirmed stands.
func void(t *thread.Thread, r *thread.Review, why string, now time.Time) {
	r.Void = true
	for i := range t.Findings {
		for k := range t.Findings[i].Votes {
			if v := &t.Findings[i].Votes[k]; v.Clock == r.Clock && v.Against() {
				v.Void = true
			}
		}
	}
	t.ActiveAt = now
	t.Record(thread.Event{Type: thread.ReviewsVoided, Round: r.Round, Harness: r.Harness, Detail: why}, now)
}

// conclude ends every transition. It writes down what cannot be derived later: when and through which family each
// finding opened or closed, and what a consensus or a failed round does to the budgets.
func conclude(t *thread.Thread, family string, now time.Time) {
	clock := t.Tick()
	g := gate.Evaluate(t, t.Round())
	for i := range g.Findings {
		if s := &g.Findings[i]; s.Holds() != s.Blocks {
			s.Blocks, s.TurnedAt, s.TurnedBy = s.Holds(), clock, family
		}
	}
	j := Judge(t, now)
	if j.Reason == Consensus {
		t.Turns.Spent, t.Ceiling = 0, thread.Ceiling{From: t.Round()}
	} else if !t.Ceiling.Reached && ceilingReached(t, j) {
		t.Ceiling.Reached = true
		t.Record(thread.Event{Type: thread.CeilingReached}, now)
	}
}
