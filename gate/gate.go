// Package gate turns findings and votes into a status for each finding, and says whether any of them blocks.
//
// It is pure, and its result carries its reasons: the votes that count.
package gate

import (
	"slices"

	"github.com/conclave/conclave/thread"
)

// Status is where a finding stands.
type Status string

// The statuses, in the order in which they are tried.
const (
	Dismissed Status = "dismissed"
	Fixed     Status = "fixed"
	Withdrawn Status = "withdrawn"
	Refuted   Status = "refuted"
	Open      Status = "open"
)

// refutingFamilies does not shrink with the quorum: one voice never outvotes another.
const refutingFamilies = 2

// Standing is the gate's word on one finding.
type Standing struct {
	*thread.Finding
	Status       Status
	Blocking     bool           // by severity, whatever its status
	Counted      []*thread.Vote // each family's vote that counts, oldest first
	ConfirmedNow bool           // a vote of this round that counts confirms it
	Upheld       bool
	Disputed     bool
}

// Holds reports whether the finding keeps the gate shut.
func (s *Standing) Holds() bool { return s.Blocking && s.Status == Open }

// VoteOf is a family's vote that counts, or nil.
func (s *Standing) VoteOf(family string) *thread.Vote {
	if i := slices.IndexFunc(s.Counted, func(v *thread.Vote) bool { return v.Family == family }); i >= 0 {
		return s.Counted[i]
	}
	return nil
}

// Result is the gate's word on a thread.
type Result struct {
	Findings []Standing // in the order of the thread's findings
	Blocking []string   // the ids of those that hold the gate
	Upheld   []string   // of those, the upheld ones
}

// Clear reports whether no blocking finding is open.
func (r *Result) Clear() bool { return len(r.Blocking) == 0 }

// Evaluate judges a thread's findings as of one of its rounds, which no vote comes after.
func Evaluate(t *thread.Thread, round int) Result {
	result := Result{Findings: make([]Standing, len(t.Findings))}
	for i := range t.Findings {
		s := stand(t, &t.Findings[i], round)
		if s.Holds() {
			result.Blocking = append(result.Blocking, s.ID)
			if s.Upheld {
				result.Upheld = append(result.Upheld, s.ID)
			}
		}
		result.Findings[i] = s
	}
	return result
}

func stand(t *thread.Thread, f *thread.Finding, round int) Standing {
	s := Standing{Finding: f, Blocking: f.Severity.AtLeast(t.Terms.BlockOn), Counted: countedVotes(t, f, round)}
	n := count(s.Counted, round)
	enough := 2
	if t.Terms.Quorum == 1 {
		enough = 1
	}
	s.ConfirmedNow = n.confirmsNow > 0
	switch {
	case f.Dismissal != nil:
		s.Status = Dismissed
	case n.fixed > 0 && n.confirms == 0, n.fixedSinceConfirmed >= enough:
		s.Status = Fixed
	case n.against > 0 && n.confirms == 0:
		s.Status = Withdrawn
	case n.against >= refutingFamilies && n.against > n.confirms:
		s.Status = Refuted
	default:
		s.Status = Open
		s.Upheld = n.confirmsNow >= enough && n.confirmsNow > n.against
		s.Disputed = swings(f, round) >= 2
	}
	return s
}
