package hunt_test

import (
	"testing"
	"time"

	"github.com/conclave/conclave/consensus"
	"github.com/conclave/conclave/internal/hunt"
	"github.com/conclave/conclave/thread"
)

type facts struct {
	hunt.Standing
	hunt.Checks
}

func allClear() facts {
	return facts{
		hunt.Standing{Reason: consensus.Consensus, Head: "fix", Base: "main", Approvals: []string{"ann", "bob"}},
		hunt.Checks{Published: true, Mergeable: new(true)},
	}
}

func decide(c *hunt.Case, f facts) (merge bool, again time.Duration) {
	if merge, again = c.Follow(f.Standing); merge {
		return c.Gate(f.Checks)
	}
	return merge, again
}

func TestWhenAFixIsMerged(t *testing.T) {
	t.Parallel()
	for name, row := range map[string]struct {
		edit                      func(*hunt.Case, *facts)
		stage                     hunt.Stage
		words                     string
		merge, polls, needy, heal bool // heal: it is merged once all is clear
	}{
		"all is clear":          {edit: func(*hunt.Case, *facts) {}, words: "passed at fix", merge: true, heal: true},
		"automerge is off":      {edit: func(c *hunt.Case, _ *facts) { c.Hunt.Terms.Automerge = false }, words: "automerge is off"},
		"still in review":       {edit: func(_ *hunt.Case, f *facts) { f.Reason = consensus.Waiting }, stage: hunt.Fix, heal: true},
		"changes requested":     {edit: func(_ *hunt.Case, f *facts) { f.Reason = consensus.Upheld }, words: "review failed", needy: true, heal: true},
		"no reviewer came":      {edit: func(_ *hunt.Case, f *facts) { f.Reason = consensus.Stalled }, words: "review failed", needy: true, heal: true},
		"resolved by hand":      {edit: func(_ *hunt.Case, f *facts) { f.Reason = consensus.Manual }, words: "review failed", needy: true, heal: true},
		"overridden":            {edit: func(_ *hunt.Case, f *facts) { f.Reason = consensus.Override }, words: "overrode", heal: true},
		"passed with no review": {edit: func(_ *hunt.Case, f *facts) { f.Approvals = nil }, words: "no review", heal: true},
		"closed":                {edit: func(_ *hunt.Case, f *facts) { f.Reason = consensus.PullClosed }, words: "not under review", heal: true},
		"pushed to":             {edit: func(_ *hunt.Case, f *facts) { f.Head = "other" }, words: "a push", needy: true},
		"retargeted":            {edit: func(_ *hunt.Case, f *facts) { f.Base = "release" }, words: "base branch", needy: true},
		"a conflict":            {edit: func(_ *hunt.Case, f *facts) { f.Mergeable = new(false) }, words: "conflict", needy: true},
		"a merge queue":         {edit: func(_ *hunt.Case, f *facts) { f.MergeQueue = true }, words: "merge queue", needy: true},
		"halted":                {edit: func(c *hunt.Case, _ *facts) { c.Roster.Halts = []thread.Halt{{}} }, words: "halt", polls: true, heal: true},
		"a pending check":       {edit: func(_ *hunt.Case, f *facts) { f.Pending = []string{"ci"} }, words: "pending checks: ci", polls: true, heal: true},
		"a failed check":        {edit: func(_ *hunt.Case, f *facts) { f.Failed = []string{"ci"} }, words: "failed checks: ci", polls: true, needy: true, heal: true},
		"our check is not up":   {edit: func(_ *hunt.Case, f *facts) { f.Published = false }, words: "passed", polls: true, heal: true},
		"GitHub is unsure":      {edit: func(_ *hunt.Case, f *facts) { f.Mergeable = nil }, words: "passed", polls: true, heal: true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c, f := proposed(t, true), allClear()
			row.edit(c, &f)
			decide(c, f)
			lines := len(c.Finding.Ledger)
			merge, again := decide(c, f)
			if merge != row.merge || again > 0 != row.polls || c.Finding.NeedsAttention() != row.needy || len(c.Finding.Ledger) != lines {
				t.Errorf("merge %t, again in %s, attention %t, %d more lines", merge, again, c.Finding.NeedsAttention(), len(c.Finding.Ledger)-lines)
			}
			if row.stage == "" {
				row.stage = hunt.Review
			}
			expectLast(t, c, row.stage, row.words)
			c.Roster.Halts = nil
			if merge, _ := decide(c, allClear()); merge != row.heal {
				t.Errorf("once all is clear, merge is %t", merge)
			}
		})
	}
}

func TestAPendingCheckIsWaitedForLongerEachTimeAndNotForEver(t *testing.T) {
	t.Parallel()
	c, f := proposed(t, true), allClear()
	f.Pending = []string{"ci"}
	var previous time.Duration
	for looks := 0; ; looks++ {
		merge, again := decide(c, f)
		if merge || looks > 70 || again != 0 && again < previous {
			t.Fatalf("look %d: merge %t, again in %s after %s", looks, merge, again, previous)
		}
		if again == 0 {
			break
		}
		c.Now, previous = c.Now.Add(again), again
	}
	expectLast(t, c, hunt.Review, "waited 1h0m0s for pending checks: ci")
	f.Reason = consensus.Merged
	if decide(c, f); last(c).Stage != hunt.Merged || last(c).By != "github" || c.Finding.NeedsAttention() {
		t.Errorf("after a person's merge: %+v", last(c))
	}
}
