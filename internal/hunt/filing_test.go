package hunt_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/conclave/conclave/internal/hunt"
	"github.com/conclave/conclave/thread"
)

func standing(title string) []hunt.Issue {
	return []hunt.Issue{{Link: hunt.Link{Number: 9, URL: "old"}, Title: title, Standing: true}}
}

func TestWhatBecomesOfAValidatedFinding(t *testing.T) {
	t.Parallel()
	for name, row := range map[string]struct {
		counted  int
		security bool
		tracker  hunt.Tracker
		want     hunt.Stage
		creates  bool
	}{
		"nothing in the way":           {want: hunt.Filed, creates: true},
		"the same title, respelt":      {tracker: hunt.Tracker{Issues: standing(" bUG\u200b-6!")}, want: hunt.Duplicate},
		"another title":                {tracker: hunt.Tracker{Issues: standing("Bug 66")}, want: hunt.Filed, creates: true},
		"its twin was completed":       {tracker: hunt.Tracker{Issues: []hunt.Issue{{Title: "Bug 6"}}}, want: hunt.Filed, creates: true},
		"its own issue, since renamed": {tracker: hunt.Tracker{Issues: append(standing("Bug 6"), hunt.Issue{Finding: "h-6"})}, want: hunt.Filed},
		"one below the cap":            {counted: 4, want: hunt.Filed, creates: true},
		"at the cap":                   {counted: 5, want: hunt.Capped},
		"a duplicate at the cap":       {counted: 5, tracker: hunt.Tracker{Issues: standing("Bug 6")}, want: hunt.Duplicate},
		"security in private":          {security: true, want: hunt.Filed, creates: true},
		"security in public":           {security: true, tracker: hunt.Tracker{Public: true}, want: hunt.Held},
		"the twin of a held one":       {tracker: hunt.Tracker{Public: true, Secret: true}, want: hunt.Held},
		"no security in public":        {tracker: hunt.Tracker{Public: true}, want: hunt.Filed, creates: true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			cases := found(t, planned(crew, false, false), 6)
			for i, c := range cases[:5] { // filed and duplicate by turns, and then held
				validate(t, c, true, i >= row.counted)
				earlier := hunt.Tracker{Public: true}
				if i%2 == 1 && i < row.counted {
					earlier.Issues = standing(c.Finding.Report.Title)
				}
				file(c, earlier)
			}
			c := cases[5]
			validate(t, c, true, row.security)
			if created := file(c, row.tracker); created != row.creates || c.Finding.Stage() != row.want {
				t.Errorf("%s, created %t; want %s, %t", c.Finding.Stage(), created, row.want, row.creates)
			}
		})
	}
}

func TestARevokedValidatorsWordFilesNothing(t *testing.T) {
	t.Parallel()
	c := found(t, planned(crew+" vic:validator", false, false), 1)[0]
	validate(t, c, true, false)
	c.Roster.Harnesses["val"].Revoked = true
	file(c, hunt.Tracker{})
	expectLast(t, c, hunt.Error, "revoked")
	must(t, c.Retry("admin"))
	expectLast(t, c, hunt.Found, "retried")
	claim(t, c, "vic")
}

// Whatever happens in whatever order, an issue follows a validator's word, in order, within the cap and never in
// public for an unreleased security fault; ledgers only grow; and once nothing more happens, every finding ends.
func TestNoIssueWithoutAValidation(t *testing.T) {
	t.Parallel()
	issues := 0
	for seed := range uint64(300) {
		random := rand.New(rand.NewPCG(seed, 1))
		cases := found(t, planned(crew, seed%2 == 0, false), 9)
		h, now, unreleased := cases[0].Hunt, start, 0
		for range 250 {
			c := cases[random.IntN(len(cases))]
			now = now.Add(time.Duration(random.IntN(20)) * time.Second)
			c.Now = now
			f, before := c.Finding, slices.Clone(c.Finding.Ledger)
			if c.Advance(); h.NextToFile() == f.ID && file(c, hunt.Tracker{Public: true, Issues: standing(fmt.Sprint("Bug ", seed%9))}) {
				if issues++; !f.Released {
					unreleased++
				}
				validated := slices.ContainsFunc(before, func(l hunt.Line) bool { return l.Stage == hunt.Validated && l.By == "val" })
				passes := slices.ContainsFunc(cases[:f.Number-1], func(c *hunt.Case) bool { return c.Finding.Stage() == hunt.Found })
				if !validated || passes || unreleased > hunt.Cap || f.Security && !f.Released {
					t.Fatalf("seed %d filed %+v", seed, f)
				}
			}
			act(c, random)
			if !slices.Equal(f.Ledger[:len(before)], before) || h.Findings[f.Number-1] != f.Summary() {
				t.Fatalf("seed %d: the ledger was rewritten, or the summary is stale: %+v", seed, f)
			}
		}
		for _, c := range cases {
			c.Now = now.Add(2 * time.Hour)
			if c.Advance(); h.NextToFile() == c.Finding.ID {
				file(c, hunt.Tracker{})
				c.Now = c.Now.Add(2 * time.Hour)
				c.Advance()
			}
		}
		if h.State() != hunt.Done {
			t.Fatalf("seed %d never ends: %+v", seed, h.Findings)
		}
	}
	if issues < 300 {
		t.Errorf("only %d issues were filed, which shows little", issues)
	}
}

// act does something at random, which may be refused.
func act(c *hunt.Case, random *rand.Rand) {
	live := c.Work().Turns.Live
	switch n := random.IntN(10); {
	case n == 0:
		_ = c.Retry("admin")
	case n == 1:
		_ = c.Disclose("admin")
	case live == nil:
		if slug := []string{"val", "val", "hal", "fay"}[n%4]; c.CheckClaim(c.Roster.Harnesses[slug]) == nil {
			c.Claim(thread.Turn{Harness: slug, ExpiresAt: c.Now.Add(5 * time.Minute)})
		}
	case n < 4 || live.Kind == thread.KindFix:
		c.Release("crashed", false)
	default:
		reason := []string{"", "Traced.", "Traced."}[random.IntN(3)]
		_ = c.SubmitValidation(&thread.Validation{Real: new(n > 4), Security: new(n == 9), Reason: reason})
	}
}

func TestTheTwinOfAHeldFindingIsConfidentialPastTheCapToo(t *testing.T) {
	t.Parallel()
	cases := found(t, planned(crew, false, false), hunt.Cap+1)
	for i, c := range cases {
		validate(t, c, true, false)
		file(c, hunt.Tracker{Public: true, Secret: i == hunt.Cap})
		if got := c.Finding.Confidential(true); got != (i == hunt.Cap) {
			t.Errorf("a %s finding is confidential: %t", c.Finding.Stage(), got)
		}
	}
}
