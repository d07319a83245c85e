package hunt_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/conclave/conclave/internal/hunt"
	"github.com/conclave/conclave/thread"
)

var start = time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC)

const crew = "hal:hunter val:validator fay:fixer ann:reviewer bob:reviewer"

// rosterOf reads "slug:role+role" or "slug:role:parent". A harness's family is its slug.
func rosterOf(members string) *thread.Roster {
	roster := &thread.Roster{Harnesses: map[string]*thread.Harness{}}
	for member := range strings.FieldsSeq(members) {
		parts := strings.Split(member+":", ":")
		h := &thread.Harness{Slug: parts[0], Grant: thread.Grant{Family: parts[0], Repos: []string{"acme/*"}, Parent: parts[2]}}
		for role := range strings.SplitSeq(parts[1], "+") {
			h.Roles = append(h.Roles, thread.Role(role))
		}
		roster.Harnesses[h.Slug] = h
	}
	return roster
}

func planned(members string, autofix, automerge bool) *hunt.Case {
	terms := hunt.Terms{Autofix: autofix, Automerge: automerge, Quorum: 2, Patience: time.Hour}
	return &hunt.Case{Hunt: &hunt.Hunt{ID: "h", RepoID: 1, HeadSHA: "base", Terms: terms}, Repo: "acme/shop", Roster: rosterOf(members), Now: start}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func claim(t *testing.T, c *hunt.Case, slug string) {
	t.Helper()
	must(t, c.CheckClaim(c.Roster.Harnesses[slug]))
	c.Claim(thread.Turn{ID: "turn", Harness: slug, ExpiresAt: c.Now.Add(time.Minute)})
}

// found starts the hunt, and has hal find that many defects.
func found(t *testing.T, c *hunt.Case, n int) []*hunt.Case {
	t.Helper()
	must(t, c.Start())
	claim(t, c, "hal")
	s := &thread.HuntSubmission{Findings: []thread.HuntedFinding{}}
	for i := range n {
		s.Findings = append(s.Findings, thread.HuntedFinding{Severity: "high", Title: fmt.Sprint("Bug ", i+1), Evidence: "It panics."})
	}
	cases, err := c.SubmitHunt(s)
	must(t, err)
	return cases
}

func validate(t *testing.T, c *hunt.Case, isReal, security bool) {
	t.Helper()
	claim(t, c, "val")
	must(t, c.SubmitValidation(&thread.Validation{Real: &isReal, Security: new(security), Reason: "Traced."}))
}

func file(c *hunt.Case, tracker hunt.Tracker) (created bool) {
	if created = c.Triage(tracker); created {
		c.Filed(hunt.Link{Number: c.Finding.Number, URL: "issue"})
	}
	return created
}

// proposed is a finding whose fix, the commit "fix", has a pull request into main.
func proposed(t *testing.T, automerge bool) *hunt.Case {
	t.Helper()
	c := found(t, planned(crew, true, automerge), 1)[0]
	validate(t, c, true, false)
	file(c, hunt.Tracker{})
	claim(t, c, "fay")
	must(t, c.SubmitFix(&thread.FixSubmission{}, nil))
	c.Finding.Fix.Base, c.Finding.Fix.Commit = "main", "fix"
	c.Proposed(hunt.Link{Number: 2, URL: "pull"})
	return c
}

func last(c *hunt.Case) hunt.Line { return c.Finding.Ledger[len(c.Finding.Ledger)-1] }

func expectLast(t *testing.T, c *hunt.Case, stage hunt.Stage, words string) {
	t.Helper()
	if line := last(c); line.Stage != stage || !strings.Contains(line.Reason, words) {
		t.Errorf("the last line is %s: %q; want %s: %q", line.Stage, line.Reason, stage, words)
	}
}
