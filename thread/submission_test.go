package thread

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func validSubmission() *Submission {
	return &Submission{
		Stance: StanceIndependent, Verdict: RequestChanges, Usage: &Usage{Model: "m"},
		Findings: []SubmittedFinding{{Severity: Major, Title: "Nil map", Path: "a/b.go", Line: 3, EndLine: 3}},
		Votes:    []SubmittedVote{{Finding: "F1", Vote: Deny, Reason: "It is checked above."}},
	}
}

// checkRefusal wants an error that starts with the text, or none if that is empty.
func checkRefusal(t *testing.T, name string, err error, want string) {
	t.Helper()
	if (err == nil) != (want == "") || err != nil && !strings.HasPrefix(err.Error(), want) {
		t.Errorf("%s: got %v, want %q", name, err, want)
	}
}

func TestSubmissionTakesItsOneSpelling(t *testing.T) {
	s := validSubmission()
	s.Stance, s.Verdict, s.Votes[0].Vote = " Independent", "REQUEST_CHANGES", "Deny"
	f := &s.Findings[0]
	f.Severity, f.Title, f.Path = "Medium", " Nil\r\n\tmap ", "./a//c/../b.go"
	checkRefusal(t, "normalize", s.Normalize(), "")
	if diff := cmp.Diff(validSubmission(), s); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestSubmissionLimitsAndRefusals(t *testing.T) {
	long := func(n int) string { return strings.Repeat("é", n) }
	token := "ghp_" + strings.Repeat("a1", 18)
	type finding = SubmittedFinding
	for _, c := range []struct {
		name   string
		change func(*Submission, *finding)
		want   string
	}{
		{"everything at its limit", func(s *Submission, f *finding) {
			f.Title, f.Body, f.Suggestion, f.Path = long(MaxTitle), long(MaxBody), long(MaxBody), long(MaxPath/2)
			s.Note, s.Votes[0].Reason, s.Findings = long(MaxBody), long(MaxBody), slices.Repeat(s.Findings, MaxReviewFindings)
		}, ""},
		{"only what is required", func(s *Submission, _ *finding) {
			*s = Submission{Stance: StanceDeny, Verdict: Approve, Findings: []finding{{Severity: Nit, Title: "x"}}}
		}, ""},
		{"a confirmation without a reason", func(s *Submission, _ *finding) { s.Votes[0] = SubmittedVote{Vote: Confirm} }, ""},
		{"a link", func(s *Submission, _ *finding) { s.VerdictURL = "HTTPS://ci.example/1" }, ""},
		{"no stance", func(s *Submission, _ *finding) { s.Stance = "" }, "invalid: stance must be one of confirm, deny, independent"},
		{"an unknown verdict", func(s *Submission, _ *finding) { s.Verdict = "lgtm" }, "invalid: verdict must be one of"},
		{"a long note", func(s *Submission, _ *finding) { s.Note = long(MaxBody + 1) }, "invalid: note is longer than 20000"},
		{"a script for a link", func(s *Submission, _ *finding) { s.VerdictURL = "javascript://x/%0Aalert(1)" }, "invalid: verdict_url"},
		{"a link without a host", func(s *Submission, _ *finding) { s.VerdictURL = "https:///x" }, "invalid: verdict_url"},
		{"negative tokens", func(s *Submission, _ *finding) { s.Usage.OutputTokens = -1 }, "invalid: usage"},
		{"an absurd cost", func(s *Submission, _ *finding) { s.Usage.CostUSD = 1e300 }, "invalid: usage"},
		{"too many findings", func(s *Submission, _ *finding) { s.Findings = make([]finding, 101) }, "invalid: findings has 101"},
		{"an empty second finding", func(s *Submission, f *finding) { s.Findings = []finding{*f, {}} }, "invalid: findings[1].severity"},
		{"a blank title", func(_ *Submission, f *finding) { f.Title = " \n" }, "invalid: findings[0].title is required"},
		{"a long title", func(_ *Submission, f *finding) { f.Title = long(MaxTitle + 1) }, "invalid: findings[0].title is longer"},
		{"a long body", func(_ *Submission, f *finding) { f.Body = long(MaxBody + 1) }, "invalid: findings[0].body is longer"},
		{"a long path", func(_ *Submission, f *finding) { f.Path = long(MaxPath/2) + "x" }, "invalid: findings[0].path is longer"},
		{"an absolute path", func(_ *Submission, f *finding) { f.Path = "/a.go" }, "invalid: findings[0].path must be relative"},
		{"a path that leaves", func(_ *Submission, f *finding) { f.Path = "a/../../b" }, "invalid: findings[0].path must be relative"},
		{"a path with NUL", func(_ *Submission, f *finding) { f.Path = "a\x00" }, "invalid: findings[0].path must be relative"},
		{"a negative line", func(_ *Submission, f *finding) { f.Line = -1 }, "invalid: findings[0].line"},
		{"an end before the start", func(_ *Submission, f *finding) { f.EndLine = 2 }, "invalid: findings[0].end_line"},
		{"an end without a start", func(_ *Submission, f *finding) { f.Line = 0 }, "invalid: findings[0].end_line"},
		{"an unknown vote", func(s *Submission, _ *finding) { s.Votes[0].Vote = "maybe" }, "invalid: votes[0].vote"},
		{"a bare denial", func(s *Submission, _ *finding) { s.Votes[0].Reason = " " }, "invalid: votes[0].reason is required"},
		{"a bare fixed", func(s *Submission, _ *finding) { s.Votes[0] = SubmittedVote{Vote: Fixed} }, "invalid: votes[0].reason is required"},
		{"a secret in the note", func(s *Submission, _ *finding) { s.Note = token }, "secret_blocked: note"},
		{"in the link", func(s *Submission, _ *finding) { s.VerdictURL = "https://ci.example/?t=" + token }, "secret_blocked: verdict_url"},
		{"in the model", func(s *Submission, _ *finding) { s.Usage.Model = token }, "secret_blocked: usage.model"},
		{"in a reason", func(s *Submission, _ *finding) { s.Votes[0].Reason = token }, "secret_blocked: votes[0].reason"},
		{"in a title", func(_ *Submission, f *finding) { f.Title = token }, "secret_blocked: findings[0].title"},
		{"in a body", func(_ *Submission, f *finding) { f.Body = token }, "secret_blocked: findings[0].body"},
		{"in a path", func(_ *Submission, f *finding) { f.Path = token }, "secret_blocked: findings[0].path"},
		{"in a suggestion", func(_ *Submission, f *finding) { f.Suggestion = token }, "secret_blocked: findings[0].suggestion"},
		{"in a commit", func(_ *Submission, f *finding) { f.IntroducedBy = token }, "secret_blocked: findings[0].introduced_by"},
	} {
		s := validSubmission()
		c.change(s, &s.Findings[0])
		checkRefusal(t, c.name, s.Normalize(), c.want)
	}
}

func TestSeveritiesGoByOtherToolsNames(t *testing.T) {
	for given, want := range map[Severity]Severity{"CRITICAL": Blocker, "high": Blocker, "medium": Major, "low": Minor, "Info": Nit, "Nit": Nit} {
		got := given
		if err := NormalizeSeverity("severity", &got); err != nil || got != want {
			t.Errorf("%q is %q (%v), want %q", given, got, err, want)
		}
	}
}
