package cli

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/conclave/conclave/consensus"
	"github.com/conclave/conclave/gate"
	"github.com/conclave/conclave/internal/wire"
	"github.com/conclave/conclave/thread"
)

func pullName(t *wire.Thread) string { return fmt.Sprintf("%s#%d", t.Repo, t.Number) }

func isGreen(t *wire.Thread) bool {
	return (&consensus.Judgement{Reason: consensus.Reason(t.Reason)}).Green()
}

// standing is a thread's state in a few words.
func standing(t *wire.Thread) styled {
	switch state := consensus.State(t.State); {
	case isGreen(t):
		return green("✓ " + t.Reason)
	case state == consensus.Open && t.Turn != nil:
		return yellow("● in review by " + t.Turn.Harness)
	case state == consensus.Open:
		return yellow("○ " + spaced(t.Reason))
	case state == consensus.Closed:
		return dim("- " + t.Reason)
	}
	return red(fmt.Sprintf("✗ %s (%s)", spaced(t.State), spaced(t.Reason)))
}

func approvals(t *wire.Thread) string {
	return fmt.Sprintf("%d/%d approvals", len(t.Approvals), t.Quorum)
}

// printVerdict closes an account of a thread with where it stands and why.
func printVerdict(out *console, t *wire.Thread) {
	why := approvals(t)
	if len(t.Approvals) > 0 {
		why += " (" + joined(t.Approvals) + ")"
	}
	if isGreen(t) && t.Override == nil && len(t.Approvals) == 1 {
		why += " · no second opinion"
	}
	if !t.Gate.Clear && isGreen(t) {
		why += " · in spite of " + joined(t.Gate.Blocking)
	} else if !t.Gate.Clear {
		why += " · blocked by " + joined(t.Gate.Blocking)
	}
	if len(t.Objectors) > 0 {
		why += " · changes requested on GitHub by " + joined(t.Objectors)
	}
	out.line("\n%s · %s", standing(t), why)
	if d := cmp.Or(t.Override, t.Resolution); d != nil {
		out.line("  by %s: %s", d.By, d.Reason)
	}
	out.block("  ", t.Problem)
}

func printReviews(out *console, t *wire.Thread) {
	var rows [][]any
	for _, r := range t.Reviews {
		remark := r.Note
		if r.Void || r.Late {
			remark = "(does not count) " + remark
		}
		rows = append(rows, []any{r.Round, thread.Short(r.HeadSHA), bold(r.Harness), verdictWord(r.Verdict), thread.Clip(remark, listedTitle)})
	}
	if len(rows) > 0 {
		out.line("")
		out.table([]string{"ROUND", "HEAD", "REVIEWER", "VERDICT", "NOTE"}, rows)
	}
}

func verdictWord(v thread.Verdict) styled {
	switch v {
	case thread.Approve:
		return green("approves")
	case thread.RequestChanges:
		return red("requests changes")
	}
	return yellow("advises")
}

// printFindings prints the open findings whole, the most severe first.
func printFindings(out *console, t *wire.Thread) {
	for _, severity := range thread.Severities {
		for i := range t.Findings {
			if f := &t.Findings[i]; f.Severity == severity && f.Status == string(gate.Open) {
				printFinding(out, t, f)
			}
		}
	}
}

func printFinding(out *console, t *wire.Thread, f *wire.Finding) {
	paint := yellow
	if f.Blocking {
		paint = red
	}
	out.line("\n%s %s", paint(f.ID+" "+string(f.Severity)), bold(f.Title))
	source := "raised by " + f.RaisedBy
	if f.HeadSHA != t.HeadSHA {
		source += " at " + thread.Short(f.HeadSHA)
	}
	switch {
	case f.Path != "" && f.Line > 0:
		source = fmt.Sprintf("%s:%d · %s", f.Path, f.Line, source)
	case f.Path != "":
		source = f.Path + " · " + source
	}
	out.line("   %s", dim(source))
	out.block("   │ ", f.Body)
	out.block("   + ", f.Suggestion)
	for _, v := range f.Votes {
		if restates := v.Harness == f.RaisedBy && v.Vote == thread.Confirm && v.Reason == ""; v.Counts && !restates {
			out.line("   %s votes %s", v.Harness, bold(string(v.Vote)))
			if v.Reason != f.Body { // as when it raised the same finding
				out.block("   │ ", v.Reason)
			}
		}
	}
	for _, r := range f.Replies {
		out.line("   %s replies", r.By)
		out.block("   │ ", r.Body)
	}
	for _, fix := range t.Fixes {
		if slices.Contains(fix.FindingIDs, f.ID) {
			out.line("   %s says that %s fixes it", fix.By, thread.Short(fix.Commit))
		}
	}
}

// printSettled gives each closed finding a line.
func printSettled(out *console, t *wire.Thread) {
	var rows [][]any
	for _, f := range t.Findings {
		if f.Dismissal != nil {
			f.Title += fmt.Sprintf(" (%s: %s)", f.Dismissal.By, thread.Clip(f.Dismissal.Reason, listedTitle))
		}
		if f.Status != string(gate.Open) {
			rows = append(rows, []any{dim(f.ID), dim(f.Status), dim(f.Title)})
		}
	}
	if len(rows) > 0 {
		out.line("")
		out.table(nil, rows)
	}
}
