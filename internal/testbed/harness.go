package testbed

import (
	"testing"

	"github.com/conclave/conclave/internal/client"
	"github.com/conclave/conclave/internal/githubsim/simtest"
	"github.com/conclave/conclave/internal/wire"
	"github.com/conclave/conclave/thread"
)

// Harness is a joined harness that a test plays by hand.
type Harness struct {
	*client.Client
	Slug, Token string

	tb testing.TB
}

// Reviewer joins a reviewer of all repositories, whose family is its slug.
func (b *Bed) Reviewer(slug string) *Harness {
	b.tb.Helper()
	return b.Join(slug, thread.Grant{})
}

// Join joins a harness. Its family is its slug, and its scope all repositories, unless the grant says otherwise.
func (b *Bed) Join(slug string, grant thread.Grant) *Harness {
	b.tb.Helper()
	if grant.Family == "" {
		grant.Family = slug
	}
	if grant.Repos == nil {
		grant.Repos = []string{"*/*"}
	}
	invite, err := b.Admin.Invite(b.tb.Context(), grant)
	simtest.OK(b.tb, err)
	credential, err := b.Admin.Join(b.tb.Context(), wire.JoinRequest{Code: invite.Code, Slug: slug})
	simtest.OK(b.tb, err)
	return (&Harness{Slug: slug, Token: credential.Token, tb: b.tb}).At(b.Admin.URL())
}

// At is the same harness, calling the server at another address.
func (h *Harness) At(url string) *Harness {
	return &Harness{Client: Client(h.tb, url, h.Token), Slug: h.Slug, Token: h.Token, tb: h.tb}
}

// Take waits for the harness's next turn of these kinds, a review unless given.
func (h *Harness) Take(kinds ...thread.Kind) *wire.Turn {
	h.tb.Helper()
	turn, err := h.Next(h.tb.Context(), wire.NextRequest{WaitSeconds: wire.MaxWaitSeconds, Kinds: kinds, Forks: true})
	if err != nil || turn == nil {
		h.tb.Fatalf("%s got no turn: %v", h.Slug, err)
	}
	return turn
}

// Finish submits a review on a turn.
func (h *Harness) Finish(turn *wire.Turn, s thread.Submission) *wire.Thread {
	h.tb.Helper()
	answer, err := h.Submit(h.tb.Context(), turn.ID, s)
	simtest.OK(h.tb, err)
	return answer.Thread
}

// Review takes the next turn and submits a review on it.
func (h *Harness) Review(s thread.Submission) *wire.Thread {
	h.tb.Helper()
	return h.Finish(h.Take(), s)
}

// Approve is an approval with these votes.
func Approve(votes ...thread.SubmittedVote) thread.Submission {
	return thread.Submission{Stance: thread.StanceIndependent, Verdict: thread.Approve, Votes: votes}
}

// Object requests changes: it confirms every open blocking finding, and raises these.
func Object(findings ...thread.SubmittedFinding) thread.Submission {
	return thread.Submission{Stance: thread.StanceConfirm, Verdict: thread.RequestChanges, Findings: findings}
}

// Bug is a blocking finding.
func Bug(title, path string, line int) thread.SubmittedFinding {
	return thread.SubmittedFinding{Severity: thread.Major, Title: title, Body: "It fails on an empty cart.", Path: path, Line: line}
}

// Vote is a vote with a reason.
func Vote(finding string, choice thread.Choice) thread.SubmittedVote {
	return thread.SubmittedVote{Finding: finding, Vote: choice, Reason: "I traced it."}
}
