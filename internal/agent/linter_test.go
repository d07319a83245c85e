//go:build unix

package agent_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/conclave/conclave/internal/agent"
	"github.com/conclave/conclave/internal/agent/standin"
	"github.com/conclave/conclave/internal/wire"
	"github.com/conclave/conclave/thread"
)

func lintResult(level, message, uri string, line, endLine int) string {
	return fmt.Sprintf(`{"ruleId":"r","level":%q,"message":{"text":%q},"locations":[{"physicalLocation":{"artifactLocation":{"uri":%q},"region":{"startLine":%d,"endLine":%d}}}]}`,
		level, message, uri, line, endLine)
}

// advise runs a linter that exits 1, on a change to lines 10 to 20 of a.go, and checks that the server would take it.
func advise(t *testing.T, results ...string) (s thread.Submission) {
	t.Helper()
	log := `{"version":"2.1.0","runs":[{"tool":{"driver":{"name":"lint"}},"results":[` + strings.Join(results, ",") + `]}]}`
	task := standin.Task(t, thread.KindReview, map[string]string{"log": log})
	task.Turn.Advisor, task.Changed = true, map[string][]agent.LineRange{"a.go": {{Start: 10, End: 20}}}
	result, err := agent.SARIF(`sed "s|ROOT|$PWD|" log; exit 1`, agent.Options{}).Run(t.Context(), task)
	if err := errors.Join(err, wire.Decode(result.Submission, &s), s.Normalize()); err != nil || len(result.Submission) > wire.MaxRequestBytes {
		t.Fatalf("%d bytes: %v", len(result.Submission), err)
	}
	return s
}

func TestALinterAdvisesOnChangedLines(t *testing.T) {
	t.Parallel()
	got := advise(t,
		lintResult("note", "key ghp_"+strings.Repeat("a", 36), "a.go", 20, 0),
		lintResult("warning", "spans\nthe change", "file://ROOT/a.go", 5, 10),
		lintResult("error", "bad", "a.go", 10, 10),
		lintResult("error", "bad", "a.go", 10, 10),
		lintResult("error", "before", "a.go", 9, 9),
		lintResult("error", "after", "a.go", 21, 30),
		lintResult("error", "elsewhere", "b.go", 10, 10),
		lintResult("error", "outside", "../a.go", 10, 10))
	const by = "\n\nReported by lint r"
	want := thread.Submission{
		Stance: thread.StanceIndependent, Verdict: thread.Comment,
		Note: "Results on changed lines: 3 of 8. Results that name no line of the checkout: 1.",
		Findings: []thread.SubmittedFinding{
			{Severity: thread.Major, Title: "r: bad", Body: "bad" + by, Path: "a.go", Line: 10},
			{Severity: thread.Minor, Title: "r: spans", Body: "spans\nthe change" + by, Path: "a.go", Line: 5, EndLine: 10},
			{Severity: thread.Nit, Title: "r: key [redacted]", Body: "key [redacted]" + by, Path: "a.go", Line: 20},
		},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestALinterKeepsTheMostSevereHundred(t *testing.T) {
	t.Parallel()
	var results []string
	for i := range 150 {
		results = append(results, lintResult("warning", fmt.Sprint(i, strings.Repeat("<", 3000)), "a.go", 10, 10))
	}
	got := advise(t, append(results, lintResult("error", "last", "a.go", 10, 10))...)
	if len(got.Findings) != 100 || got.Findings[0].Title != "r: last" || !strings.Contains(got.Note, "151 of 151. Only the 100 most severe") {
		t.Errorf("got %d findings and the note %q", len(got.Findings), got.Note)
	}
}

func TestALinterThatFailsGivesNoAdvice(t *testing.T) {
	t.Parallel()
	task := standin.Task(t, thread.KindReview, nil)
	linter := agent.SARIF("echo no config >&2", agent.Options{})
	if got := describe(linter.Run(t.Context(), task)); got != "setup" {
		t.Errorf("as a reviewer: %s", got)
	}
	task.Turn.Advisor = true
	if got := describe(linter.Run(t.Context(), task)); !strings.Contains(got, "there is no output (exit status 0: no config)") {
		t.Errorf("got %s", got)
	}
}
