package hunt_test

import (
	"strings"
	"testing"
	"time"

	"github.com/conclave/conclave/internal/hunt"
	"github.com/conclave/conclave/thread"
)

func TestClaimsOnAValidation(t *testing.T) {
	t.Parallel()
	c := found(t, planned("hal:hunter+validator kid:validator:hal val:validator vic:validator ann:reviewer", false, false), 1)[0]
	refused := func(slug string, want thread.Code) {
		t.Helper()
		if err := c.CheckClaim(c.Roster.Harnesses[slug]); thread.CodeOf(err) != want {
			t.Errorf("%s: %v; want %s", slug, err, want)
		}
	}
	refused("hal", thread.ReviewerNotSeparate)
	refused("kid", thread.ReviewerNotSeparate)
	refused("ann", thread.Forbidden)
	for range 2 {
		claim(t, c, "val")
		refused("vic", thread.TurnHeld)
		c.Release("crashed", false)
	}
	refused("val", thread.BackingOff)
	c.Roster.Halts = []thread.Halt{{}}
	refused("vic", thread.Halted)
}

func TestAValidationThatCannotBeHadEndsAsAnError(t *testing.T) {
	t.Parallel()
	fail := func(t *testing.T, c *hunt.Case, slug string) {
		for range 3 {
			claim(t, c, slug)
			c.Release("unreadable answer", false)
			c.Now = c.Now.Add(time.Minute)
		}
	}
	for name, row := range map[string]struct {
		play  func(*testing.T, *hunt.Case)
		words string // of the error; none if it still waits
	}{
		"every validator fails":      {func(t *testing.T, c *hunt.Case) { fail(t, c, "val"); fail(t, c, "vic") }, "vic: unreadable answer"},
		"one broken validator alone": {func(t *testing.T, c *hunt.Case) { fail(t, c, "val") }, ""},
		"nobody comes":               {func(_ *testing.T, c *hunt.Case) { c.Now = c.NextChange() }, "within 1h"},
		"the queue is still moving":  {func(_ *testing.T, c *hunt.Case) { c.Now = c.NextChange(); c.Hunt.ActiveAt = c.Now }, ""},
		"the wait was a halt":        {func(_ *testing.T, c *hunt.Case) { c.Now = c.NextChange(); c.Roster.Halts = []thread.Halt{{}} }, ""},
		"the repository is lost":     {func(_ *testing.T, c *hunt.Case) { c.Gone = true }, "App's reach"},
		"the last is revoked in its turn": {func(t *testing.T, c *hunt.Case) {
			claim(t, c, "val")
			c.Roster.Harnesses["val"].Revoked, c.Roster.Harnesses["vic"].Revoked = true, true
		}, "no validator"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := found(t, planned("hal:hunter val:validator vic:validator", false, false), 1)[0]
			row.play(t, c)
			if c.Advance(); row.words == "" {
				if c.Finding.Stage() != hunt.Found || c.Offer() == nil || c.NextChange().IsZero() {
					t.Errorf("it should be on offer, with a deadline: %+v", c.Finding)
				}
				return
			}
			expectLast(t, c, hunt.Error, row.words)
			if c.Offer() != nil || c.Hunt.State() != hunt.Done {
				t.Errorf("the hunt is %s, and offers %+v", c.Hunt.State(), c.Offer())
			}
		})
	}
}

func TestAHuntThatNobodyTakesSaysSo(t *testing.T) {
	t.Parallel()
	c := planned(crew, false, false)
	must(t, c.Start())
	c.Now = c.NextChange()
	if c.Advance(); c.Hunt.State() != hunt.Failed || !strings.Contains(c.Hunt.Problem, "hunt turn") {
		t.Errorf("%s: %s", c.Hunt.State(), c.Hunt.Problem)
	}
}

func TestRefusedHuntsLeaveTheTurnLive(t *testing.T) {
	t.Parallel()
	with := func(edit func(*thread.HuntedFinding)) []thread.HuntedFinding {
		f := thread.HuntedFinding{Severity: thread.Major, Title: "Bug", Evidence: "It panics."}
		edit(&f)
		return []thread.HuntedFinding{f}
	}
	for words, findings := range map[string][]thread.HuntedFinding{
		"findings is required": nil,
		"has 101 entries":      make([]thread.HuntedFinding, 101),
		"[0].evidence":         with(func(f *thread.HuntedFinding) { f.Evidence = " " }),
		"[0].severity":         with(func(f *thread.HuntedFinding) { f.Severity = "dire" }),
		"[0].title":            with(func(f *thread.HuntedFinding) { f.Title = "\n" }),
		"[0].path":             with(func(f *thread.HuntedFinding) { f.Path = "../x" }),
		"[0].line":             with(func(f *thread.HuntedFinding) { f.Line = -1 }),
		"a GitHub token":       with(func(f *thread.HuntedFinding) { f.Body = "ghp_" + strings.Repeat("a", 36) }),
	} {
		c := planned(crew, false, false)
		must(t, c.Start())
		claim(t, c, "hal")
		_, err := c.SubmitHunt(&thread.HuntSubmission{Findings: findings})
		if err == nil || !strings.Contains(err.Error(), words) || c.Work().Turns.Live == nil {
			t.Errorf("%v; want a refusal with %q", err, words)
		}
	}
}
