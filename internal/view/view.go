// Package view turns a judged thread into what callers read: the API's thread, and a review turn with its prompt.
// It is pure, and shows only the texts that its caller has loaded.
package view

import (
	"slices"

	"github.com/conclave/conclave/consensus"
	"github.com/conclave/conclave/gate"
	"github.com/conclave/conclave/internal/wire"
	"github.com/conclave/conclave/thread"
)

// Thread is a thread as the API shows it; site is GitHub's address.
func Thread(t *thread.Thread, j *consensus.Judgement, site string) *wire.Thread {
	pull, round := &t.Pull, t.Current()
	w := &wire.Thread{
		ID: t.ID(), PRURL: thread.PullURL(site, pull.Repo, pull.Number), Repo: pull.Repo, Number: pull.Number,
		Title: pull.Title, Author: pull.Author, HeadSHA: pull.HeadSHA, BaseRef: pull.BaseRef, Fork: t.Terms.Outsider,
		State: string(j.State), Reason: string(j.Reason), Problem: t.Problem(),
		Round: t.Round(), RoundStartedAt: round.StartedAt, ReviewCount: j.ReviewCount,
		Approvals: list(j.Approvals), Quorum: t.Terms.Quorum, Gate: wire.Gate{Clear: j.Gate.Clear(), Blocking: list(j.Gate.Blocking)},
		Findings: each(j.Gate.Findings, func(s *gate.Standing) wire.Finding { return finding(t, s) }),
		Reviews:  each(t.Reviews, func(r *thread.Review) wire.Review { return review(t, r) }),
		Fixes:    each(t.Fixes, Fix),
		Authors:  list(t.Authors), Objectors: list(t.Objectors),
		Override: decision(round.Override), Resolution: decision(round.Resolved),
	}
	if j.LastReviewer != nil {
		w.LastReviewer = &j.LastReviewer.Harness
	}
	if turn := t.Turns.Live; turn != nil {
		w.Turn = &wire.LiveTurn{ID: turn.ID, Harness: turn.Harness, HeadSHA: turn.HeadSHA, ExpiresAt: turn.ExpiresAt}
		if turn.Round != t.Round() {
			w.PendingHead = &pull.HeadSHA
		}
	}
	return w
}

func finding(t *thread.Thread, s *gate.Standing) wire.Finding {
	return wire.Finding{
		ID: s.ID, Severity: s.Severity, Title: s.Title, Body: s.Body.Value, Path: s.Path, Line: s.Line, EndLine: s.EndLine,
		Suggestion: s.Suggestion.Value, IntroducedBy: s.IntroducedBy,
		Status: string(s.Status), Blocking: s.Blocking, Upheld: s.Upheld, Disputed: s.Disputed,
		RaisedBy: s.RaisedBy, Round: s.Round, HeadSHA: t.RoundAt(s.Round).HeadSHA,
		Votes: each(s.Votes, func(v *thread.Vote) wire.Vote {
			return wire.Vote{
				Harness: v.Harness, Family: v.Family, Vote: v.Choice, Reason: v.Reason.Value, Round: v.Round,
				Counts: slices.Contains(s.Counted, v),
			}
		}),
		Replies:   each(s.Replies, Reply),
		Dismissal: decision(s.Dismissal),
	}
}

func review(t *thread.Thread, r *thread.Review) wire.Review {
	return wire.Review{
		Harness: r.Harness, Family: r.Family, Round: r.Round, HeadSHA: t.RoundAt(r.Round).HeadSHA, Stance: r.Stance,
		Verdict: r.Verdict, Note: r.Note.Value, VerdictURL: r.VerdictURL, Usage: r.Usage, At: r.At, Late: r.Late, Void: r.Void,
	}
}

// Fix is a recorded fix as the API shows it.
func Fix(f *thread.Fix) wire.Fix {
	return wire.Fix{By: f.By, Commit: f.Commit, FindingIDs: f.Findings, Note: f.Note.Value, At: f.At}
}

// Reply is a reply as the API shows it.
func Reply(r *thread.Reply) wire.Reply { return wire.Reply{By: r.By, Body: r.Body.Value, At: r.At} }

// Placement is a placement as the API shows it.
func Placement(p *thread.Placement) *wire.Placement {
	return &wire.Placement{ID: p.ID, Harness: p.Harness, HeadSHA: p.HeadSHA, Status: p.Status, ExpiresAt: p.ExpiresAt}
}

func decision(d *thread.Decision) *wire.Decision {
	if d == nil {
		return nil
	}
	return &wire.Decision{By: d.By, Reason: d.Reason.Value, At: d.At}
}

// each never returns nil, so that an empty list is [].
func each[From, To any](items []From, convert func(*From) To) []To {
	converted := make([]To, len(items))
	for i := range items {
		converted[i] = convert(&items[i])
	}
	return converted
}

func list(items []string) []string {
	if items == nil {
		return []string{}
	}
	return items
}
