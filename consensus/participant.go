package consensus

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/conclave/conclave/thread"
)

// Resolve ends the round's turns on a reviewer's word. It is never green, and leaves a resolved thread as it is.
func Resolve(t *thread.Thread, slug, note string, roster *thread.Roster, now time.Time) error {
	if err := cmp.Or(thread.CheckText("note", note, thread.MaxBody), checkSeparate(t, slug, roster), checkUnderReview(t)); err != nil {
		return err
	}
	j := Judge(t, now)
	switch {
	case t.Turns.Live != nil:
		return turnHeld(t)
	case !j.Gate.Clear():
		return thread.Refuse(thread.FindingsOpen, "%s must be fixed, refuted or dismissed first", strings.Join(j.Gate.Blocking, ", "))
	case j.State != Resolved && t.Current().Resolved == nil:
		t.Current().Resolved = decide(t, slug, note, now)
		t.Record(thread.Event{Type: thread.RoundResolved, Actor: slug, Detail: note}, now)
	}
	return nil
}

// CheckAuthor refuses a harness that has no author role on this thread.
func CheckAuthor(t *thread.Thread, h *thread.Harness) error {
	if h.Has(thread.RoleAuthor) || slices.Contains(t.Authors, h.Slug) {
		return nil
	}
	return thread.Refuse(thread.NotAuthor, "%s has no author role, and its GitHub login has not pushed here; use the author's token", h.Slug)
}

// ReplyAsAuthor is Reply from a harness, which it makes an author of the thread.
func ReplyAsAuthor(t *thread.Thread, h *thread.Harness, id, body string, roster *thread.Roster, now time.Time) error {
	if err := CheckAuthor(t, h); err != nil {
		return err
	}
	if err := Reply(t, h.Slug, id, body, now); err != nil {
		return err
	}
	addAuthor(t, h.Slug, roster, now)
	conclude(t, "", now)
	return nil
}

// Reply adds the word of the author or a maintainer to a finding, for the reviewers who confirm it to answer.
func Reply(t *thread.Thread, by, id, body string, now time.Time) error {
	i := t.FindingIndex(id)
	if i < 0 {
		return noFinding(id)
	}
	if err := thread.RequireText("body", body, thread.MaxBody); err != nil {
		return err
	}
	replies := 0
	for k := range t.Findings {
		replies += len(t.Findings[k].Replies)
	}
	if replies >= thread.MaxThreadReplies {
		return thread.Invalidf("body", "would take the thread past its limit of %d replies; push a fix or ask a maintainer", thread.MaxThreadReplies)
	}
	f := &t.Findings[i]
	f.Replies = append(f.Replies, thread.Reply{By: by, Body: thread.Prose(body), At: now, Clock: t.Tick()})
	t.Record(thread.Event{Type: thread.FindingReplied, Actor: by, Findings: []string{f.ID}, Detail: body}, now)
	return nil
}

// RecordFix notes an author's claim that a commit fixes some findings, and returns it. The same claim again is the
// first one.
func RecordFix(t *thread.Thread, h *thread.Harness, commit string, ids []string, note string, roster *thread.Roster, now time.Time) (*thread.Fix, error) {
	err := cmp.Or(CheckAuthor(t, h), roster.CheckRunning(t.Pull.RepoID, t.Pull.Repo), thread.CheckText("note", note, thread.MaxBody))
	if err != nil {
		return nil, err
	}
	fix, err := readFix(t, commit, ids)
	if err != nil {
		return nil, err
	}
	for i := range t.Fixes {
		if known := &t.Fixes[i]; known.By == h.Slug && known.Commit == fix.Commit && slices.Equal(known.Findings, fix.Findings) {
			return known, nil
		}
	}
	if len(t.Fixes) >= thread.MaxThreadFixes {
		return nil, thread.Invalidf("commit", "would take the thread past its limit of %d recorded fixes", thread.MaxThreadFixes)
	}
	fix.By, fix.Note, fix.At, fix.Clock = h.Slug, thread.Prose(note), now, t.Tick()
	t.Fixes = append(t.Fixes, fix)
	t.Record(thread.Event{Type: thread.FixRecorded, Actor: h.Slug, HeadSHA: fix.Commit, Findings: fix.Findings, Detail: note}, now)
	addAuthor(t, h.Slug, roster, now)
	conclude(t, "", now)
	return &t.Fixes[len(t.Fixes)-1], nil
}

func readFix(t *thread.Thread, commit string, ids []string) (thread.Fix, error) {
	round := t.LastRoundAt(commit)
	switch {
	case len(ids) == 0:
		return thread.Fix{}, thread.Invalidf("finding_ids", "must name at least one finding")
	case round == 0:
		return thread.Fix{}, thread.Invalidf("commit", "must be a head of this pull request; push it first")
	}
	fix := thread.Fix{Commit: t.RoundAt(round).HeadSHA}
	for _, id := range ids {
		i := t.FindingIndex(id)
		if i < 0 {
			return fix, thread.Invalidf("finding_ids", "names %q, which is no finding of this thread", thread.Clip(id, 20))
		}
		f := &t.Findings[i]
		if round <= f.Round || t.RoundAt(f.Round).HeadSHA == fix.Commit {
			return fix, thread.Refuse(thread.FixNeedsNewHead, "%s is not later than the head at which %s was raised; push the fix first", thread.Short(fix.Commit), f.ID)
		}
		if !slices.Contains(fix.Findings, f.ID) {
			fix.Findings = append(fix.Findings, f.ID)
		}
	}
	return fix, nil
}

// Adopt marks the thread as the fix of a hunted finding, which makes the fixer its author.
func Adopt(t *thread.Thread, origin thread.Origin, roster *thread.Roster, now time.Time) {
	if t.Origin == nil {
		t.Origin = &origin
		addAuthor(t, origin.Fixer, roster, now)
		conclude(t, "", now)
	}
}
