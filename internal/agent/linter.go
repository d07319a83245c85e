package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/conclave/conclave/internal/sarif"
	"github.com/conclave/conclave/thread"
)

// maxLintBody keeps a full list of findings within the size of a submission.
const maxLintBody = 1000

// SARIF is a shell command that writes SARIF, as an advisor. Its exit code is ignored if the SARIF is valid, since
// linters use it to say that they found something.
func SARIF(command string, o Options) Agent { return linter{command, o} }

type linter struct {
	command string
	options Options
}

// ReportsCost is true because a linter costs nothing.
func (linter) ReportsCost() bool { return true }

func (l linter) Run(ctx context.Context, task Task) (Result, error) {
	if task.Turn.Kind != thread.KindReview || !task.Turn.Advisor {
		return Result{}, fmt.Errorf("%w: a linter only advises on reviews; invite it with the role advisor and no other", ErrSetup)
	}
	resolved, err := filepath.EvalSymlinks(task.Dir) // a tool may report either spelling
	if err != nil {
		return Result{}, fmt.Errorf("find the checkout: %w", err)
	}
	out, err := shell(l.command, task, l.options.environment(task, toolchainEnv), "").run(ctx)
	if err != nil {
		return Result{}, fmt.Errorf("the linter: %w", err)
	}
	results, err := sarif.Read(out.stdout, task.Dir, resolved)
	if err != nil {
		return Result{}, fmt.Errorf("the linter: %w (%s: %s)", err, out.state, excerpt(string(out.stderr)))
	}
	submission, err := json.Marshal(advice(results, task.Changed))
	return Result{Submission: submission}, err
}

// advice is the results on changed lines, the most severe first.
func advice(results []sarif.Result, changed map[string][]LineRange) thread.Submission {
	var kept []sarif.Result
	seen, unplaced := map[sarif.Result]bool{}, 0
	for _, r := range results {
		if r.Path == "" || r.Line == 0 {
			unplaced++
		} else if touches(r, changed[r.Path]) && !seen[r] {
			kept, seen[r] = append(kept, r), true
		}
	}
	rank := func(r sarif.Result) int { return slices.Index(thread.Severities, severity(r.Level)) }
	slices.SortStableFunc(kept, func(a, b sarif.Result) int { return cmp.Compare(rank(a), rank(b)) })

	s := thread.Submission{Stance: thread.StanceIndependent, Verdict: thread.Comment}
	s.Note = fmt.Sprintf("Results on changed lines: %d of %d.", len(kept), len(results))
	if len(kept) > thread.MaxReviewFindings {
		kept = kept[:thread.MaxReviewFindings]
		s.Note += fmt.Sprintf(" Only the %d most severe are listed.", len(kept))
	}
	if unplaced > 0 {
		s.Note += fmt.Sprintf(" Results that name no line of the checkout: %d.", unplaced)
	}
	for _, r := range kept {
		s.Findings = append(s.Findings, finding(r))
	}
	return s
}

func touches(r sarif.Result, changed []LineRange) bool {
	return slices.ContainsFunc(changed, func(c LineRange) bool { return c.Start <= r.EndLine && r.Line <= c.End })
}

func severity(level sarif.Level) thread.Severity {
	switch level {
	case sarif.Error:
		return thread.Major
	case sarif.Warning:
		return thread.Minor
	}
	return thread.Nit
}

// finding blanks credentials, which a secret scanner quotes and the server would refuse.
func finding(r sarif.Result) thread.SubmittedFinding {
	message := cmp.Or(strings.TrimSpace(thread.Redact(r.Message)), "The tool gave no message.")
	title, _, _ := strings.Cut(message, "\n")
	// Some rules are named by a long dotted path, which must leave room for the message.
	if rule := thread.Redact(r.Rule); rule != "" {
		title = thread.Clip(rule, thread.MaxTitle/3) + ": " + title
	}
	source := thread.Clip(thread.Redact(strings.TrimSpace(r.Tool+" "+r.Rule)), thread.MaxTitle)
	f := thread.SubmittedFinding{
		Severity: severity(r.Level), Title: thread.Clip(strings.TrimSpace(title), thread.MaxTitle),
		Body: thread.Clip(message, maxLintBody) + "\n\nReported by " + source, Path: r.Path, Line: r.Line,
	}
	if r.EndLine > r.Line {
		f.EndLine = r.EndLine
	}
	return f
}
