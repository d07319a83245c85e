package consensus

import (
	"fmt"
	"slices"
	"strings"
	"time"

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

// LoseBase starts a new round on the same head, after a force-push to the base branch has dropped the merge base.
func LoseBase(t *thread.Thread, now time.Time) {
	failIfBlocked(t, t.Round())
	startRound(t, thread.Rewritten, thread.Event{}, now)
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
