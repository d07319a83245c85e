package hunt

import (
	"fmt"
	"slices"
	"time"

	"github.com/conclave/conclave/thread"
)

// maxFailures is how often every harness that could take a step must fail it before it is given up.
const maxFailures = 3

// Advance applies what time, the roster and the loss of the repository have done.
func (c *Case) Advance() {
	w := c.Work()
	if outcome, at := w.Turns.Lapsed(c.Roster, c.Now); outcome != "" {
		c.endTurn(outcome, outcome == thread.Expired && c.Halt() == nil, "the turn was "+string(outcome), at)
	}
	if w.Step == "" || w.Step == ToFollow || w.Turns.Live != nil {
		return
	}
	if c.Halt() != nil && !c.Now.Before(c.giveUpAt()) { // nobody could have come
		w.Since = c.Now
	}
	if why := c.hopeless(); why != "" {
		c.Fail(why)
	}
}

// giveUpAt counts from the hunt's last submission, so that a finding is not lost for being far back in the queue.
func (c *Case) giveUpAt() time.Time {
	return slices.MaxFunc([]time.Time{c.Work().Since, c.Hunt.ActiveAt}, time.Time.Compare).Add(c.Hunt.Terms.Patience)
}

func (c *Case) hopeless() string {
	w := c.Work()
	if c.Gone {
		return "the repository is archived, deleted or out of the App's reach"
	}
	if !w.Step.IsTurn() {
		return ""
	}
	fit, _ := c.staff(w.Step)
	if len(fit) == 0 {
		return c.shortage(w.Step)
	}
	var last string
	if len(w.Turns.Failures) > 0 {
		failure := slices.MaxFunc(w.Turns.Failures, func(a, b thread.Failure) int { return a.At.Compare(b.At) })
		last = fmt.Sprintf("; the last to fail was %s: %s", failure.Harness, failure.Reason)
	}
	mayYet := func(slug string) bool {
		return !slices.ContainsFunc(w.Turns.Failures, func(f thread.Failure) bool { return f.Harness == slug && f.Count >= maxFailures })
	}
	switch {
	case !slices.ContainsFunc(fit, mayYet):
		return fmt.Sprintf("every harness that could take the %s turn has failed it %d times%s", w.Step, maxFailures, last)
	case !c.Now.Before(c.giveUpAt()):
		return fmt.Sprintf("no harness finished the %s turn within %s%s", w.Step, c.Hunt.Terms.Patience, last)
	}
	return ""
}

// NextChange is when time alone will next change the case; zero for never.
func (c *Case) NextChange() time.Time {
	w := c.Work()
	if !w.Step.IsTurn() {
		return time.Time{}
	}
	return thread.Soonest(c.Now, append(w.Turns.Deadlines(), c.giveUpAt())...)
}

// Offer says who the next turn is for, or nil if there is none to be had now.
func (c *Case) Offer() *thread.Audience {
	w := c.Work()
	if !w.Step.IsTurn() || w.Turns.Live != nil {
		return nil
	}
	_, unchecked := c.staff(w.Step)
	return &thread.Audience{
		Kind: thread.Kind(w.Step), Repo: c.Repo, RepoID: c.Hunt.RepoID, Authors: c.authors(w.Step),
		Excluded: append(w.Turns.BackingOff(c.Now), unchecked...),
	}
}

// CheckClaim refuses a harness that may not take the next turn, for the first reason that holds.
func (c *Case) CheckClaim(h *thread.Harness) error {
	if err := c.CheckRunning(); err != nil {
		return err
	}
	w := c.Work()
	fit, _ := c.staff(w.Step)
	switch {
	case !w.Step.IsTurn():
		return thread.Refuse(thread.NotOpen, "there is no turn to take here; wait for one with POST /v1/turns/next")
	case !h.Takes(thread.Kind(w.Step)):
		return thread.Refuse(thread.Forbidden, "the roles of %s take no %s turn", h.Slug, w.Step)
	case !slices.Contains(fit, h.Slug):
		return thread.Refuse(thread.ReviewerNotSeparate, "%s would judge its own lineage's work, or leave nobody to judge its own; leave the turn to another harness", h.Slug)
	case w.Turns.Live != nil:
		return thread.Refuse(thread.TurnHeld, "%s holds the turn; try again when it has ended", w.Turns.Live.Harness)
	case h.Paused(c.Now) || slices.Contains(w.Turns.BackingOff(c.Now), h.Slug):
		return thread.Refuse(thread.BackingOff, "%s is paused, or has failed this turn and must wait", h.Slug)
	}
	return nil
}

// Claim starts a turn that CheckClaim has allowed. A fix works on its proposal's parent, the rest on the hunt's commit.
func (c *Case) Claim(turn thread.Turn) {
	w := c.Work()
	if turn.Kind, turn.HeadSHA = thread.Kind(w.Step), c.Hunt.HeadSHA; w.Step == ToFix {
		turn.HeadSHA = c.Finding.Fix.Parent
	}
	w.Turns.Live = &turn
	w.record(thread.Event{Type: thread.TurnClaimed, Actor: turn.Harness, Turn: turn.ID, HeadSHA: turn.HeadSHA}, c.Now)
}

// Release ends the live turn without a result.
func (c *Case) Release(reason string, excused bool) {
	c.endTurn(thread.Released, !excused && c.Halt() == nil, reason, c.Now)
	c.Advance()
}

func (c *Case) endTurn(outcome thread.Outcome, failed bool, detail string, at time.Time) {
	w := c.Work()
	turn := w.Turns.Live
	w.record(thread.Event{Type: thread.TurnEnded(outcome), Actor: turn.Harness, Turn: turn.ID, HeadSHA: turn.HeadSHA, Detail: detail}, at)
	w.Turns.End(failed, detail, at)
}
