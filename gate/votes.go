package gate

import (
	"slices"

	"github.com/conclave/conclave/thread"
)

// FlaggedHeads lists the heads at which a finding was raised or confirmed: those that cannot be its fix.
func FlaggedHeads(t *thread.Thread, f *thread.Finding) []string {
	heads := []string{t.RoundAt(f.Round).HeadSHA}
	for i := range f.Votes {
		if head := t.RoundAt(f.Votes[i].Round).HeadSHA; !f.Votes[i].Against() && !slices.Contains(heads, head) {
			heads = append(heads, head)
		}
	}
	return heads
}

// countedVotes is each family's latest vote, passing over void ones and fixed ones that have lapsed: those from
// before a round at a flagged head.
func countedVotes(t *thread.Thread, f *thread.Finding, round int) []*thread.Vote {
	flagged := FlaggedHeads(t, f)
	lastFlagged := round
	for lastFlagged > f.Round && !slices.Contains(flagged, t.RoundAt(lastFlagged).HeadSHA) {
		lastFlagged--
	}
	var counted []*thread.Vote
	for i := range slices.Backward(f.Votes) {
		v := &f.Votes[i]
		lapsed := v.Choice == thread.Fixed && v.Round < lastFlagged
		if !v.Void && !lapsed && !slices.ContainsFunc(counted, func(c *thread.Vote) bool { return c.Family == v.Family }) {
			counted = append(counted, v)
		}
	}
	slices.Reverse(counted)
	return counted
}

type tally struct {
	confirms, confirmsNow int
	against, fixed        int
	fixedSinceConfirmed   int // in a later round than every confirm
}

func count(votes []*thread.Vote, round int) tally {
	var n tally
	lastConfirmed := 0
	for _, v := range votes {
		if v.Against() {
			n.against++
			continue
		}
		n.confirms++
		lastConfirmed = v.Round
		if v.Round == round {
			n.confirmsNow++
		}
	}
	for _, v := range votes {
		if v.Choice == thread.Fixed {
			n.fixed++
			if v.Round > lastConfirmed {
				n.fixedSinceConfirmed++
			}
		}
	}
	return n
}

// swings is how often a round's votes on a finding changed sides.
func swings(f *thread.Finding, round int) int {
	n := 0
	var previous *thread.Vote
	for i := range f.Votes {
		if v := &f.Votes[i]; v.Round == round && !v.Void {
			if previous != nil && previous.Against() != v.Against() {
				n++
			}
			previous = v
		}
	}
	return n
}
