package consensus

import (
	"slices"

	"github.com/conclave/conclave/gate"
	"github.com/conclave/conclave/thread"
)

// failIfBlocked notes the findings that a round which has been left was failed by. It never takes one back.
func failIfBlocked(t *thread.Thread, number int) {
	round, g := t.RoundAt(number), gate.Evaluate(t, number)
	for i := range g.Findings {
		if s := &g.Findings[i]; s.Holds() && s.ConfirmedNow && !slices.Contains(round.FailedBy, s.ID) {
			round.FailedBy = append(round.FailedBy, s.ID)
		}
	}
}

func ceilingReached(t *thread.Thread, j *Judgement) bool {
	if mode := t.Terms.RoundCeiling; mode != thread.CeilingAll && (mode != thread.CeilingAgents || len(t.Authors) == 0) {
		return false
	}
	var failed []int
	for number := max(t.Ceiling.From, 1); number <= t.Round(); number++ {
		if len(t.RoundAt(number).FailedBy) > 0 || number == t.Round() && j.upheld(t) {
			failed = append(failed, number)
		}
	}
	switch {
	case t.Ceiling.Lifted:
		return len(failed) > 0
	case len(failed) == 2:
		return !causedByFix(t, j, failed[0], failed[1])
	}
	return len(failed) > 2
}

// causedByFix reports whether a reviewer of the second failed round laid a blocking finding at the door of a commit
// that was already on record as a fix of the first. Such a finding is new work, and earns a third round.
func causedByFix(t *thread.Thread, j *Judgement, first, second int) bool {
	fixesFirst := func(id string) bool { return slices.Contains(t.RoundAt(first).FailedBy, id) }
	return slices.ContainsFunc(j.Gate.Findings, func(s gate.Standing) bool {
		return s.Round == second && s.Blocking && !s.Advisor && slices.ContainsFunc(t.Fixes, func(fix thread.Fix) bool {
			return fix.Commit == s.IntroducedBy && fix.Clock < s.Clock && slices.ContainsFunc(fix.Findings, fixesFirst)
		})
	})
}
