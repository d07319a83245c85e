package consensus

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/conclave/conclave/gate"
	"github.com/conclave/conclave/thread"
)

// Stale reports whether news of a pull request is older than what the thread knows. Nothing follows a merge.
func Stale(t *thread.Thread, pull *thread.Pull) bool {
	return t.Round() > 0 && (pull.UpdatedAt.Before(t.Pull.UpdatedAt) || t.Pull.Merged && !pull.Merged)
}

// InDoubt reports whether news contradicts the thread within the same second, so that only GitHub can say which
// came last.
func InDoubt(t *thread.Thread, pull *thread.Pull) bool {
	return t.Round() > 0 && pull.UpdatedAt.Equal(t.Pull.UpdatedAt) && !SameStanding(&t.Pull, pull)
}

// SameStanding reports whether two accounts of a pull request agree on all that its review depends on.
func SameStanding(a, b *thread.Pull) bool {
	return a.HeadSHA == b.HeadSHA && a.BaseRef == b.BaseRef && a.Draft == b.Draft && a.Closed == b.Closed &&
		a.Merged == b.Merged && slices.Equal(slices.Sorted(slices.Values(a.Labels)), slices.Sorted(slices.Values(b.Labels)))
}

// Observe takes in GitHub's account of the pull request, unless it is stale. The zero Thread becomes a new one.
func Observe(t *thread.Thread, pull thread.Pull, now time.Time) {
	if Stale(t, &pull) {
		return
	}
	old, wasExempt := t.Pull, Exempt(t) != ""
	switch {
	case t.Round() == 0:
		t.Pull = pull
		addLogins(t, pull.Author)
		startRound(t, thread.Pushed, thread.Event{}, now)
	case pull.HeadSHA != old.HeadSHA || pull.BaseRef != old.BaseRef:
		failIfBlocked(t, t.Round())
		t.Pull = pull
		cause := thread.Retargeted
		if pull.HeadSHA != old.HeadSHA {
			cause = thread.Pushed
		}
		startRound(t, cause, thread.Event{}, now)
	default:
		t.Pull = pull
		if SameStanding(&old, &pull) {
			return
		}
		if wasExempt {
			t.ActiveAt = now
		}
		detail := fmt.Sprintf("draft=%t closed=%t merged=%t labels=%q", pull.Draft, pull.Closed, pull.Merged, pull.Labels)
		t.Record(thread.Event{Type: thread.PullChanged, Detail: detail}, now)
	}
	conclude(t, "", now)
}

func startRound(t *thread.Thread, cause thread.Cause, e thread.Event, now time.Time) {
	round := thread.Round{Cause: cause, HeadSHA: t.Pull.HeadSHA, BaseRef: t.Pull.BaseRef, BaseTip: t.Pull.BaseTip, StartedAt: now}
	if cause == thread.Pushed {
		t.Admitted = false
		t.Unproven = append(t.Unproven, round.HeadSHA)
	} else {
		round.Pusher = t.Current().Pusher
	}
	t.Rounds = append(t.Rounds, round)
	t.Terms.Read, t.Turns.Failures, t.ActiveAt = false, nil, now
	if p := t.PlacementIn(thread.PlacementReserved); p != nil {
		p.Status = thread.PlacementSuperseded
	}
	e.Type, e.Detail = thread.RoundStarted, strings.TrimSpace(fmt.Sprintf("%s, against %s. %s", cause, round.BaseRef, e.Detail))
	t.Record(e, now)
}

// PushedBy takes in a webhook's word on who pushed a head. It holds however late it comes. [Advance] follows it, to
// learn whether that makes a harness an author.
func PushedBy(t *thread.Thread, head, login string) {
	if login == "" {
		return
	}
	addLogins(t, login)
	if slices.Contains(t.Unproven, head) {
		t.Unproven, t.Terms.Read = slices.DeleteFunc(t.Unproven, func(sha string) bool { return sha == head }), false
	}
	for i := range t.Rounds {
		if round := &t.Rounds[i]; round.HeadSHA == head && round.Pusher == "" {
			round.Pusher, t.Terms.Read = login, false
		}
	}
}

// Missed takes in that a push replaced a head which the thread never heard of, so that its pusher is not known.
func Missed(t *thread.Thread, head string) {
	if t.LastRoundAt(head) == 0 && !slices.Contains(t.Unproven, head) {
		t.Unproven, t.Terms.Read = append(t.Unproven, head), false
	}
}

// WrittenBy takes in the authors of the pull request's commits, who stand in for a pusher that is not known. Anybody
// can put a name on a commit, so they prove who pushed only if GitHub has verified them all.
func WrittenBy(t *thread.Thread, logins []string, verified bool) {
	addLogins(t, logins...)
	t.Credited = t.Pull.HeadSHA
	if verified && len(t.Unproven) > 0 {
		t.Unproven, t.Terms.Read = nil, false
	}
}

func addLogins(t *thread.Thread, logins ...string) {
	for _, login := range logins {
		if login != "" && !t.HasLogin(login) {
			t.Logins = append(t.Logins, strings.ToLower(login))
			t.Terms.Read = false // a rule for one author may no longer apply
		}
	}
}

// Apply sets the terms of the current round.
func Apply(t *thread.Thread, terms thread.Terms, now time.Time) {
	old, wasExempt := t.Terms, Exempt(t) != ""
	t.Terms = terms
	if wasExempt && Exempt(t) == "" || old.Problem != "" && terms.Problem == "" {
		t.ActiveAt = now
	}
	if old.Source != terms.Source || old.Quorum != terms.Quorum || old.Outsider != terms.Outsider {
		detail := fmt.Sprintf("policy=%s quorum=%d block_on=%s outsider=%t %s", terms.Source, terms.Quorum, terms.BlockOn, terms.Outsider, terms.Problem)
		t.Record(thread.Event{Type: thread.PolicyApplied, Detail: strings.TrimSpace(detail)}, now)
	}
	conclude(t, "", now)
}

// Relocate takes in a repository's new name or installation, or that the App has lost or regained it.
func Relocate(t *thread.Thread, repo string, installation int64, uninstalled bool, now time.Time) {
	if t.Pull.Repo == repo && t.Pull.Installation == installation && t.Uninstalled == uninstalled {
		return
	}
	if t.Uninstalled {
		t.ActiveAt = now
	}
	t.Pull.Repo, t.Pull.Installation, t.Uninstalled = repo, installation, uninstalled
	t.Record(thread.Event{Type: thread.PullChanged, Detail: fmt.Sprintf("repo=%s uninstalled=%t", repo, uninstalled)}, now)
	conclude(t, "", now)
}

// Carriable lists the last round's approvals that a push with the very same diff would keep, as indexes of Reviews.
func Carriable(t *thread.Thread, roster *thread.Roster) []int {
	last, round := t.Round()-1, t.Current()
	if last == 0 || round.Cause != thread.Pushed || round.BaseRef != t.RoundAt(last).BaseRef || len(round.Carried) > 0 {
		return nil
	}
	var approvals []int
	g := gate.Evaluate(t, t.Round())
	for _, v := range voices(t, last, &g) {
		if v.Approves && roster.Separate(v.Review.Harness, t.Authors) {
			approvals = append(approvals, v.index)
		}
	}
	return approvals
}

// Carry counts approvals from Carriable in the current round. Apply follows it.
func Carry(t *thread.Thread, approvals []int, now time.Time) {
	t.Current().Carried = approvals
	t.Record(thread.Event{Type: thread.RoundCarried, Detail: fmt.Sprintf("the diff is unchanged; %d approvals are kept", len(approvals))}, now)
}
