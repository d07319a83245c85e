// Package consensus is the rules of a thread: the transitions that change it, the state that follows from it, and
// who may take its next turn.
//
// It is pure: the caller passes in the roster and the time. A caller runs [Advance] on a loaded thread before
// anything else. A transition either returns a refusal and leaves the thread as it was, or changes it and notes
// what happened in its Events.
package consensus

import (
	"slices"
	"strings"
	"time"

	"github.com/conclave/conclave/gate"
	"github.com/conclave/conclave/thread"
)

// Judgement is a thread's state, with everything that led to it.
type Judgement struct {
	State  State
	Reason Reason
	Gate   gate.Result

	Voices       []Voice        // the families that have reviewed this round
	Approvals    []string       // those that approve
	Missing      []string       // required families that have not reviewed
	ReviewCount  int            // reviews in this round, without advisors' and late ones
	LastReviewer *thread.Review // the last of those, or nil
}

// Green reports whether the thread has earned a successful check.
func (j *Judgement) Green() bool { return j.Reason == Consensus || j.Reason == Override }

// Judge derives a thread's state.
func Judge(t *thread.Thread, now time.Time) *Judgement {
	j := &Judgement{Gate: gate.Evaluate(t, t.Round())}
	j.Voices = voices(t, t.Round(), &j.Gate)
	for _, v := range j.Voices {
		if v.Approves {
			j.Approvals = append(j.Approvals, v.Family)
		}
	}
	for _, family := range t.Terms.Required {
		if v := j.voiceOf(family); v == nil || v.Review.Void {
			j.Missing = append(j.Missing, family)
		}
	}
	for i := range t.Reviews {
		if r := &t.Reviews[i]; r.Round == t.Round() && r.Voiced() {
			j.ReviewCount++
			j.LastReviewer = r
		}
	}
	j.Reason = j.reason(t, now)
	j.State = j.Reason.State()
	return j
}

// reason is the state table: the first row that holds wins.
func (j *Judgement) reason(t *thread.Thread, now time.Time) Reason {
	if reason := Exempt(t); reason != "" {
		return reason
	}
	terms, live := &t.Terms, t.Turns.Live != nil
	agreed := terms.Read && len(j.Approvals) >= terms.Quorum && len(j.Missing) == 0 && j.Gate.Clear() && !live
	switch {
	case t.Current().Override != nil:
		return Override
	case terms.Read && terms.NeedsAdmission && !t.Admitted:
		return NeedsMaintainer
	case terms.Read && terms.Problem != "":
		return BadPolicy
	case agreed && len(t.Objectors) == 0:
		return Consensus
	case t.Ceiling.Reached:
		return RoundCeiling
	case terms.Read && t.Turns.Spent >= terms.MaxTurns:
		return TurnBudget
	case t.Current().Resolved != nil:
		return Manual
	case agreed:
		return Objection
	case j.upheld(t):
		return Upheld
	case terms.Read && j.ReviewCount >= terms.ReviewCap:
		return ReviewCap
	case j.quorate(t) && !j.Gate.Clear() && !slices.ContainsFunc(j.Voices, func(v Voice) bool { return v.News }):
		return Contested
	case live:
		return InReview
	case terms.StallAfter > 0 && !now.Before(t.ActiveAt.Add(terms.StallAfter)):
		return Stalled
	}
	return Waiting
}

// quorate needs one voice even at quorum 0, or a carried finding would be contested before anybody had looked.
func (j *Judgement) quorate(t *thread.Thread) bool {
	return t.Terms.Read && len(j.Voices) >= max(t.Terms.Quorum, 1)
}

func (j *Judgement) upheld(t *thread.Thread) bool { return j.quorate(t) && len(j.Gate.Upheld) > 0 }

// Exempt says why the pull request is not under review, or "" if it is.
func Exempt(t *thread.Thread) Reason {
	pull, terms := &t.Pull, &t.Terms
	labelled := slices.ContainsFunc(pull.Labels, func(label string) bool { return strings.EqualFold(label, terms.Label) })
	switch {
	case pull.Merged:
		return Merged
	case pull.Closed:
		return PullClosed
	case pull.Draft && !terms.Drafts:
		return Draft
	case terms.Label != "" && !labelled && t.Origin == nil: // asking for a fix is asking for its review
		return Unlabeled
	case t.Uninstalled:
		return Uninstalled
	}
	return ""
}

// NextChange is when time alone will next change the thread's state or its offer; zero for never.
func (j *Judgement) NextChange(t *thread.Thread, now time.Time) time.Time {
	times := t.Turns.Deadlines()
	if p := t.PlacementIn(thread.PlacementReserved); p != nil {
		times = append(times, p.ExpiresAt)
	}
	if j.State != Closed {
		times = append(times, settledAt(t))
	}
	if j.Reason == Waiting {
		times = append(times, t.ActiveAt.Add(t.Terms.StallAfter))
	}
	return thread.Soonest(now, times...)
}
