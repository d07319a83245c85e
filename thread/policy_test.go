package thread

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

func TestQuorumAndInstructionsFollowTheChange(t *testing.T) {
	p := DefaultPolicy()
	p.Instructions, p.RequiredReviewers = "All.", []string{"a"}
	p.Authors = []AuthorRule{{Login: "bot", Quorum: 1}, {Login: "trusted"}}
	p.Paths = []PathRule{
		{Match: []string{"auth/**", "**/*.sql"}, Quorum: new(3), Instructions: "Auth."},
		{Match: []string{"**/*.md"}, Quorum: new(0)},
		{Match: []string{"web/**"}, Instructions: "Web."},
	}
	files := strings.Fields
	for _, c := range []struct {
		name         string
		change       Change
		quorum, cap  int
		instructions string
	}{
		{"no rule matches", Change{Files: files("main.go")}, 2, 5, "All."},
		{"no files", Change{}, 2, 5, "All."},
		{"only exempt files", Change{Files: files("a.md b/c.md")}, 0, 5, "All."},
		{"one unmatched file", Change{Files: files("a.md main.go")}, 2, 5, "All."},
		{"the highest file", Change{Files: files("main.go db/a.sql auth/a.go")}, 3, 7, "All. Auth."},
		{"the highest rule of a file", Change{Files: files("auth/a.md")}, 3, 7, "All. Auth."},
		{"a rule without a quorum exempts nothing", Change{Files: files("web/a.ts")}, 2, 5, "All. Web."},
		{"nor does it raise one", Change{Files: files("web/a.md")}, 0, 5, "All. Web."},
		{"a cut list is under every rule", Change{Files: files("a.md"), FilesCut: true}, 3, 7, "All. Auth. Web."},
		{"an author's rule", Change{Files: files("go.mod"), SolePusher: "Bot"}, 1, 5, "All."},
		{"an author's rule of 0", Change{Files: files("go.mod"), SolePusher: "trusted"}, 0, 5, "All."},
		{"a path outranks an author", Change{Files: files("auth/a.go"), SolePusher: "trusted"}, 3, 7, "All. Auth."},
		{"another author", Change{Files: files("go.mod"), SolePusher: "dev"}, 2, 5, "All."},
	} {
		terms := p.Terms(c.change)
		instructions := strings.ReplaceAll(terms.Instructions.Value, "\n\n", " ")
		if terms.Quorum != c.quorum || terms.ReviewCap != c.cap || instructions != c.instructions || len(terms.Required) != min(c.quorum, 1) {
			t.Errorf("%s: got %+v", c.name, terms)
		}
	}
}

func TestACutListKeepsTheGeneralQuorum(t *testing.T) {
	p := DefaultPolicy()
	p.Paths = []PathRule{{Match: []string{"docs/**"}, Quorum: new(0)}}
	if got := p.Terms(Change{Files: []string{"docs/a"}, FilesCut: true}).Quorum; got != 2 {
		t.Errorf("quorum %d, want 2", got)
	}
}

func TestTermsCarryTheSettings(t *testing.T) {
	p := DefaultPolicy()
	want := Terms{
		Read: true, Quorum: 2, ReviewCap: 5, MaxTurns: 40, StallAfter: 6 * time.Hour, BlockOn: Major, RoundCeiling: CeilingAgents,
		SelfDismiss: true, Comments: true, Progress: true, Outsider: true, NeedsAdmission: true,
	}
	if diff := cmp.Diff(want, p.Terms(Change{Outsider: true})); diff != "" {
		t.Errorf("by default (-want +got):\n%s", diff)
	}
	p.ReviewCap, p.Trigger, p.Forks, p.Drafts, p.Settle = 3, TriggerLabel, ForksAll, true, time.Minute
	want.ReviewCap, want.Label, want.NeedsAdmission, want.Drafts, want.Settle = 3, p.Label, false, true, time.Minute
	if diff := cmp.Diff(want, p.Terms(Change{Outsider: true})); diff != "" {
		t.Errorf("when set (-want +got):\n%s", diff)
	}
}
