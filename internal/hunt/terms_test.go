package hunt_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/conclave/conclave/internal/hunt"
	"github.com/conclave/conclave/thread"
)

func TestSettings(t *testing.T) {
	t.Parallel()
	// Each pair is autofix and automerge: y on, n off, - not given.
	for _, row := range []struct{ policy, asked, orchestrator, admin string }{
		{"nn", "--", "nn", "nn"},
		{"ny", "--", "nn", "nn"},
		{"yn", "--", "yn", "yn"},
		{"yy", "--", "yy", "yy"},
		{"yy", "n-", "nn", "nn"},
		{"yy", "-n", "yn", "yn"},
		{"yy", "ny", "nn", "nn"},
		{"yy", "yy", "yy", "yy"},
		{"yn", "-y", "forbidden", "yy"},
		{"nn", "y-", "forbidden", "yn"},
		{"nn", "yy", "forbidden", "yy"},
		{"nn", "-y", "forbidden", "nn"},
		{"nn", "nn", "nn", "nn"},
		{"ny", "y-", "forbidden", "yn"},
		{"ny", "-y", "forbidden", "nn"},
	} {
		given, letter := map[byte]*bool{'y': new(true), 'n': new(false)}, map[bool]string{true: "y", false: "n"}
		policy := thread.Policy{Autofix: row.policy[0] == 'y', Automerge: row.policy[1] == 'y'}
		for admin, want := range map[bool]string{false: row.orchestrator, true: row.admin} {
			terms, err := hunt.Settle(&policy, given[row.asked[0]], given[row.asked[1]], admin)
			got := letter[terms.Autofix] + letter[terms.Automerge]
			if err != nil {
				got = string(thread.CodeOf(err))
			}
			if got != want {
				t.Errorf("policy %s, asked %s, admin %t: %s; want %s", row.policy, row.asked, admin, got, want)
			}
		}
	}
}

func TestStaffing(t *testing.T) {
	t.Parallel()
	for _, row := range []struct {
		members  string
		autofix  bool
		required []string
		lack     string
	}{
		{members: "hal:hunter val:validator"},
		{members: "val:validator", lack: "hunter role"},
		{members: "hal:hunter", lack: "no validator"},
		{members: "hal:hunter+validator", lack: "no validator"},
		{members: "hal:hunter val:validator:hal", lack: "no validator"},
		{members: "hal:hunter:val val:validator", lack: "no validator"},
		{members: "mum:viewer hal:hunter:mum val:validator:mum"},
		{members: crew, autofix: true},
		{members: "hal:hunter val:validator ann:reviewer bob:reviewer", autofix: true, lack: "fixer role"},
		{members: "hal:hunter val:validator ann:reviewer+fixer bob:reviewer", autofix: true, lack: "2 families"},
		{members: crew, autofix: true, required: []string{"cy"}, lack: "among them cy"},
	} {
		c := planned(row.members, row.autofix, false)
		c.Hunt.Terms.Required = row.required
		err := c.Start()
		if row.lack == "" && err != nil || row.lack != "" && (thread.CodeOf(err) != thread.NotEnoughReviewers || !strings.Contains(err.Error(), row.lack)) {
			t.Errorf("%s: %v; want %q", row.members, err, row.lack)
		}
	}
}

func TestTheOnlyValidatorDoesNotGetToHunt(t *testing.T) {
	t.Parallel()
	c := planned("hal:hunter val:hunter+validator", false, false)
	must(t, c.Start())
	err := c.CheckClaim(c.Roster.Harnesses["val"])
	if excluded := c.Offer().Excluded; thread.CodeOf(err) != thread.ReviewerNotSeparate || !slices.Equal(excluded, []string{"val"}) {
		t.Errorf("the claim: %v; excluded from the offer: %v", err, excluded)
	}
}
