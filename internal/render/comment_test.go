package render

import (
	"strings"
	"testing"
	"time"

	"github.com/conclave/conclave/consensus"
	"github.com/conclave/conclave/gate"
	"github.com/conclave/conclave/thread"
)

func TestSuggestionIsExactOrNotOffered(t *testing.T) {
	t.Parallel()
	for _, tc := range []struct {
		name, code string
		exact      bool
		want       string
	}{
		{"byte for byte", "\t@x = a/conclave  #1\n", true, "```suggestion\n\t@x = a/conclave  #1\n```"},
		{"a fence inside", "```go\n```", true, "````suggestion\n```go\n```\n````"},
		{"on other lines", "x", false, "Suggested instead:\n\n```\nx\n```"},
		{"with hidden characters", "a\u202eb", true, "Suggested instead:\n\n```\nab\n```"},
		{"too long", strings.Repeat("語", thread.MaxBody), true, "The suggested change is too long for a comment; `conclave show --json` has it."},
	} {
		if got := strings.TrimSpace(suggestion(tc.code, tc.exact)); got != tc.want {
			t.Errorf("%s: got %q, want %q", tc.name, got, tc.want)
		}
	}
}

func TestTheLongestThreadFitsGitHub(t *testing.T) {
	t.Parallel()
	long, sha := thread.Prose(strings.Repeat("&", thread.MaxBody)), strings.Repeat("a", 40)
	th := &thread.Thread{
		Pull: thread.Pull{HeadSHA: sha}, Rounds: []thread.Round{{HeadSHA: sha}},
		Terms: thread.Terms{Read: true, Quorum: 2, ReviewCap: 5, MaxTurns: 40, BlockOn: thread.Major},
	}
	vote := thread.Vote{Harness: "a", Family: "a", Choice: thread.Confirm, Reason: long, Round: 1, Clock: 2}
	for i := range 100 {
		th.Findings = append(th.Findings, thread.Finding{
			ID: thread.FindingID(i), Severity: thread.Major, Title: long.Value[:thread.MaxTitle], Path: long.Value[:thread.MaxPath], Line: 1,
			Body: long, Suggestion: long, Round: 1, Votes: []thread.Vote{vote},
		})
	}
	th.Findings[1].Dismissal = &thread.Decision{By: "ann", Reason: long}
	j := consensus.Judge(th, time.Time{})
	var all []*gate.Standing
	for i := range j.Gate.Findings {
		all = append(all, &j.Gate.Findings[i])
	}
	check := CheckOf(th, j, &thread.Roster{})
	for name, text := range map[string]string{
		"an open finding": FindingComment(th, all[0], true), "a closed one": FindingComment(th, all[1], false), "an answer": Answer(&vote),
		"a review of one": Review(th, sha, 0, all[:1]), "a review of all": Review(th, sha, 0, all),
		"the summary": Summary(th, j, &thread.Roster{}, all, "https://c.example"), "the check's text": check.Text,
	} {
		if len(text) > 65_000 || !strings.Contains(text, "&amp;") {
			t.Errorf("%s has %d bytes: %.200s", name, len(text), text)
		}
	}
}
