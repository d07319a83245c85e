package demo

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/conclave/conclave/internal/client"
	"github.com/conclave/conclave/internal/wire"
	"github.com/conclave/conclave/thread"
)

var (
	realBug = thread.SubmittedFinding{
		Severity: thread.Major, Title: "Average divides by zero on an empty cart", Path: averagePath, Line: 5,
		Body:       "`Cart{}.Average()` panics, and every visitor starts with an empty cart.",
		Suggestion: emptyGuard + "	return c.Total() / len(c.Prices)",
	}
	falseAlarm = thread.SubmittedFinding{
		Severity: thread.Major, Title: "Total panics on a nil Prices slice", Path: averagePath, Line: 5,
		Body: "Average calls Total, which ranges over Prices without checking it for nil.",
	}
)

// reviewer is a script where a model would be. It decides by the turn and the diff that the server gives it.
type reviewer struct {
	*client.Client
	slug  string
	jumpy bool // it raises the false alarm, and takes it back once another has denied it
}

func (s *stage) joinReviewers(ctx context.Context) ([]*reviewer, error) {
	cast := []*reviewer{{slug: "scripted-a", jumpy: true}, {slug: "scripted-b"}}
	for _, r := range cast {
		var err error
		if r.Client, _, err = s.join(ctx, r.slug, thread.Grant{Family: strings.Replace(r.slug, "scripted", "vendor", 1)}); err != nil {
			return nil, err
		}
	}
	return cast, nil
}

var errNoTurn = errors.New("a scripted reviewer got no turn")

// review takes one turn, and returns what it said and the thread after it.
func (r *reviewer) review(ctx context.Context) (*thread.Submission, *wire.Thread, error) {
	turn, err := r.Next(ctx, wire.NextRequest{WaitSeconds: wire.MaxWaitSeconds})
	if err != nil {
		return nil, nil, err
	}
	if turn == nil {
		return nil, nil, errNoTurn
	}
	return r.answer(ctx, turn)
}

func (r *reviewer) answer(ctx context.Context, turn *wire.Turn) (*thread.Submission, *wire.Thread, error) {
	diff, err := r.Diff(ctx, turn.ID)
	if err != nil {
		return nil, nil, err
	}
	said := r.decide(turn.Thread, string(diff))
	answer, err := r.Submit(ctx, turn.ID, said)
	if err != nil {
		return nil, nil, err
	}
	return said, answer.Thread, nil
}

func (r *reviewer) decide(t *wire.Thread, diff string) *thread.Submission {
	buggy := strings.Contains(diff, "/ len(c.Prices)") && !strings.Contains(diff, "len(c.Prices) == 0")
	s := &thread.Submission{Stance: thread.StanceIndependent, Verdict: thread.Approve}
	if buggy && len(t.Findings) == 0 {
		if s.Findings = append(s.Findings, realBug); r.jumpy {
			s.Findings = append(s.Findings, falseAlarm)
		}
	}
	for _, f := range t.Findings {
		vote := thread.SubmittedVote{Finding: f.ID, Vote: thread.Confirm, Reason: "I can make it fail too."}
		switch {
		case !slices.Contains(t.Gate.Blocking, f.ID):
			continue
		case f.Title == falseAlarm.Title:
			vote.Vote, vote.Reason = thread.Deny, "Ranging over a nil slice is fine in Go."
		case f.Title == realBug.Title && !buggy:
			vote.Vote, vote.Reason = thread.Fixed, "An empty cart now returns 0."
		}
		s.Votes = append(s.Votes, vote)
	}
	if len(s.Findings) > 0 || slices.ContainsFunc(s.Votes, func(v thread.SubmittedVote) bool { return v.Vote == thread.Confirm }) {
		s.Verdict = thread.RequestChanges
	}
	return s
}
