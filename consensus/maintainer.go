package consensus

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/conclave/conclave/thread"
)

// Maintainer is somebody whose write access or admin token the caller has checked.
type Maintainer struct {
	Name   string
	Person bool // Name is a GitHub login, not a token's slug
}

// checkRuling refuses a maintainer who would be passing their own work against the policy, or is an agent's.
func (m Maintainer) checkRuling(t *thread.Thread, roster *thread.Roster) error {
	if !m.Person {
		return checkSeparate(t, m.Name, roster)
	}
	if t.HasLogin(m.Name) && !t.Terms.SelfDismiss {
		return thread.Refuse(thread.Forbidden, "the policy has self_dismiss off, and this is your own pull request; ask another maintainer")
	}
	return nil
}

func checkUnderReview(t *thread.Thread) error {
	if reason := Exempt(t); reason != "" {
		return thread.Refuse(thread.NotOpen, "the pull request is not under review (%s), so there is nothing to decide", reason)
	}
	return nil
}

func checkHead(t *thread.Thread, sha string) error {
	if len(sha) < thread.MinCommitDigits || strings.Trim(sha, "0123456789abcdefABCDEF") != "" {
		return thread.Invalidf("head_sha", "must be at least %d digits of the head commit, which is %s", thread.MinCommitDigits, t.Pull.HeadSHA)
	}
	if !thread.SameCommit(t.Pull.HeadSHA, sha) {
		return thread.Refuse(thread.HeadMoved, "the head is now %s; look at it, then name that commit", t.Pull.HeadSHA)
	}
	return nil
}

func decide(t *thread.Thread, by, reason string, now time.Time) *thread.Decision {
	return &thread.Decision{By: by, Reason: thread.Prose(reason), At: now, Clock: t.Tick()}
}

// Dismiss closes findings for good. One that is already dismissed keeps its first dismissal.
func Dismiss(t *thread.Thread, m Maintainer, ids []string, reason string, roster *thread.Roster, now time.Time) error {
	for _, id := range ids {
		if t.FindingIndex(id) < 0 {
			return noFinding(id)
		}
	}
	if err := cmp.Or(thread.RequireText("reason", reason, thread.MaxBody), m.checkRuling(t, roster)); err != nil {
		return err
	}
	var dismissed []string
	for _, id := range ids {
		if f := &t.Findings[t.FindingIndex(id)]; f.Dismissal == nil {
			f.Dismissal = decide(t, m.Name, reason, now)
			dismissed = append(dismissed, f.ID)
		}
	}
	if len(dismissed) > 0 {
		t.Record(thread.Event{Type: thread.FindingDismissed, Actor: m.Name, Findings: dismissed, Detail: reason}, now)
		conclude(t, "", now)
	}
	return nil
}

func noFinding(id string) error {
	return thread.Refuse(thread.NotFound, "this thread has no finding %q; take the id from the check or the thread", thread.Clip(id, 20))
}

// Overrule makes the current round green on a maintainer's word. The head is named so that a racing push cannot
// inherit it.
func Overrule(t *thread.Thread, m Maintainer, sha, reason string, roster *thread.Roster, now time.Time) error {
	err := cmp.Or(thread.RequireText("reason", reason, thread.MaxBody), checkHead(t, sha), checkUnderReview(t), m.checkRuling(t, roster))
	if err != nil || t.Current().Override != nil {
		return err
	}
	t.Current().Override = decide(t, m.Name, reason, now)
	t.Record(thread.Event{Type: thread.RoundOverridden, Actor: m.Name, Detail: reason}, now)
	return nil
}

// Restart starts a fresh round on the same head and lifts an escalation. Naming the head also admits an outsider's.
func Restart(t *thread.Thread, m Maintainer, sha, reason string, roster *thread.Roster, now time.Time) error {
	err := cmp.Or(thread.CheckText("reason", reason, thread.MaxBody), checkUnderReview(t))
	switch {
	case err != nil:
	case sha != "":
		err = checkHead(t, sha)
	case Judge(t, now).Reason == NeedsMaintainer:
		err = thread.Invalidf("head_sha", "is needed to admit an outsider's code; the head is %s", t.Pull.HeadSHA)
	}
	if err == nil && !m.Person {
		err = checkSeparate(t, m.Name, roster)
	}
	if err != nil {
		return err
	}
	startRound(t, thread.Restarted, thread.Event{Actor: m.Name, Detail: reason}, now)
	t.Admitted = t.Admitted || sha != ""
	t.Turns.Spent = 0
	if t.Ceiling.Reached {
		t.Ceiling = thread.Ceiling{From: t.Round(), Lifted: true}
	}
	conclude(t, "", now)
	return nil
}

// Object sets the maintainers whose "request changes" stands on GitHub.
func Object(t *thread.Thread, objectors []string, now time.Time) {
	if objectors = slices.Sorted(slices.Values(objectors)); !slices.Equal(objectors, t.Objectors) {
		t.Objectors = objectors
		t.Record(thread.Event{Type: thread.ObjectorsChanged, Detail: strings.Join(objectors, ", ")}, now)
		conclude(t, "", now)
	}
}
