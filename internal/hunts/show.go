package hunts

import (
	"github.com/conclave/conclave/internal/hunt"
	"github.com/conclave/conclave/internal/repos"
	"github.com/conclave/conclave/internal/roster"
	"github.com/conclave/conclave/internal/wire"
	"github.com/conclave/conclave/thread"
)

func showHunt(h *hunt.Hunt, repo *repos.Repo, halts *thread.Roster) *wire.Hunt {
	shown := &wire.Hunt{
		ID: h.ID, Repo: repo.Name, Prompt: h.Prompt, HeadSHA: h.HeadSHA, Autofix: h.Terms.Autofix, Automerge: h.Terms.Automerge,
		State: string(h.State()), Reason: h.Problem, WaitingFor: h.Work.WaitsFor(halts.HaltOn(repo.ID, repo.Name)),
		StartedBy: h.StartedBy, StartedAt: h.StartedAt, Stages: map[string]int{},
	}
	for _, f := range h.Findings {
		shown.Stages[string(f.Stage)]++
	}
	return shown
}

func showFinding(caller *roster.Caller, f *hunt.Finding, repo *repos.Repo, halts *thread.Roster) *wire.HuntFinding {
	shown := &wire.HuntFinding{
		ID: f.ID, Hunt: f.Hunt, Repo: repo.Name, HuntedFinding: f.Report, Security: f.Security, Stage: string(f.Stage()),
		Attention: f.NeedsAttention(), IssueURL: f.Issue.URL, PRURL: f.Fix.Pull.URL, Ledger: make([]wire.LedgerLine, len(f.Ledger)),
	}
	if f.Summary().Step != "" {
		shown.WaitingFor = f.Work.WaitsFor(halts.HaltOn(repo.ID, repo.Name))
	}
	if f.Fix.Pull.Number != 0 {
		shown.Thread = thread.ID(f.RepoID, f.Fix.Pull.Number)
	}
	for i, line := range f.Ledger {
		shown.Ledger[i] = wire.LedgerLine{Stage: string(line.Stage), At: line.At, By: line.By, Reason: line.Reason, URL: line.URL}
	}
	if f.Confidential(!repo.Private) && !confidant(caller, f) {
		withhold(shown)
	}
	return shown
}

// confidant reports whether the caller runs hunts, or knows the finding already. Whoever else can read a public
// repository, a volunteer's harness for one, is not thereby trusted with its holes.
func confidant(caller *roster.Caller, f *hunt.Finding) bool {
	return caller.Has(thread.RoleOrchestrator) || caller.Joined && (caller.Slug == f.Ledger[0].By || caller.Slug == f.Validator)
}

// withhold leaves the stages, and takes out whatever says what the fault is or where.
func withhold(f *wire.HuntFinding) {
	title := "Withheld until a validator has seen it"
	if f.Security {
		title = "A security fault, withheld"
	}
	f.HuntedFinding, f.Withheld, f.IssueURL = thread.HuntedFinding{Severity: f.Severity, Title: title}, true, ""
	for i := range f.Ledger {
		f.Ledger[i].Reason, f.Ledger[i].URL = "", ""
	}
}
