package hunts

import (
	"github.com/conclave/conclave/internal/hunt"
	"github.com/conclave/conclave/internal/wire"
	"github.com/conclave/conclave/thread"
)

func showHunt(h *hunt.Hunt, repo string, roster *thread.Roster) *wire.Hunt {
	shown := &wire.Hunt{
		ID: h.ID, Repo: repo, Prompt: h.Prompt, HeadSHA: h.HeadSHA, Autofix: h.Terms.Autofix, Automerge: h.Terms.Automerge,
		State: string(h.State()), Reason: h.Problem, WaitingFor: h.Work.WaitsFor(roster.HaltOn(h.RepoID, repo)),
		StartedBy: h.StartedBy, StartedAt: h.StartedAt, Stages: map[string]int{},
	}
	for _, f := range h.Findings {
		shown.Stages[string(f.Stage)]++
	}
	return shown
}

func showFinding(f *hunt.Finding, repo string, roster *thread.Roster) *wire.HuntFinding {
	shown := &wire.HuntFinding{
		ID: f.ID, Hunt: f.Hunt, Repo: repo, HuntedFinding: f.Report, Security: f.Security, Stage: string(f.Stage()),
		Attention: f.NeedsAttention(), IssueURL: f.Issue.URL, PRURL: f.Fix.Pull.URL, Ledger: make([]wire.LedgerLine, len(f.Ledger)),
	}
	if f.Summary().Step != "" {
		shown.WaitingFor = f.Work.WaitsFor(roster.HaltOn(f.RepoID, repo))
	}
	if f.Fix.Pull.Number != 0 {
		shown.Thread = thread.ID(f.RepoID, f.Fix.Pull.Number)
	}
	for i, line := range f.Ledger {
		shown.Ledger[i] = wire.LedgerLine{Stage: string(line.Stage), At: line.At, By: line.By, Reason: line.Reason, URL: line.URL}
	}
	return shown
}
