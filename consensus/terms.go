package consensus

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/conclave/conclave/gate"
	"github.com/conclave/conclave/thread"
)

// Apply sets the terms of the current round.
func Apply(t *thread.Thread, terms thread.Terms, now time.Time) {
	old, wasExempt := t.Terms, Exempt(t) != ""
	if t.Terms = terms; terms.Read {
		t.Obstacle = ""
	}
	if wasExempt && Exempt(t) == "" || old.Problem != "" && terms.Problem == "" {
		t.ActiveAt = now
	}
	if old.Source != terms.Source || old.Quorum != terms.Quorum || old.Outsider != terms.Outsider {
		detail := fmt.Sprintf("policy=%s quorum=%d block_on=%s outsider=%t %s", terms.Source, terms.Quorum, terms.BlockOn, terms.Outsider, terms.Problem)
		t.Record(thread.Event{Type: thread.PolicyApplied, Detail: strings.TrimSpace(detail)}, now)
	}
	conclude(t, "", now)
}

// Obstruct notes why the terms or the merge base of a round that is under review keep failing to be read.
func Obstruct(t *thread.Thread, cause string, now time.Time) {
	if Exempt(t) == "" && t.Obstacle != cause {
		t.Obstacle = cause
		t.Record(thread.Event{Type: thread.RoundObstructed, Detail: cause}, now)
	}
}

// Carriable lists the approvals that a push would keep, as indexes of Reviews, if its diff is that of the round from.
func Carriable(t *thread.Thread, roster *thread.Roster) (approvals []int, from *thread.Round) {
	last, round := t.Round()-1, t.Current()
	if last == 0 || round.Cause != thread.Pushed || round.BaseRef != t.RoundAt(last).BaseRef || len(round.Carried) > 0 {
		return nil, nil
	}
	// A stack is rebased from the bottom up, so its base branch is rewritten just before the push.
	for t.RoundAt(last).Cause == thread.Rewritten && !slices.ContainsFunc(t.Reviews, func(r thread.Review) bool { return r.Round == last }) {
		last--
	}
	g := gate.Evaluate(t, t.Round())
	for _, v := range voices(t, last, &g) {
		if v.Approves && roster.Separate(v.Review.Harness, t.Authors) {
			approvals = append(approvals, v.index)
		}
	}
	return approvals, t.RoundAt(last)
}

// Carry counts approvals from Carriable in the current round. Apply follows it.
func Carry(t *thread.Thread, approvals []int, now time.Time) {
	t.Current().Carried = approvals
	t.Record(thread.Event{Type: thread.RoundCarried, Detail: fmt.Sprintf("the diff is unchanged; %d approvals are kept", len(approvals))}, now)
}
