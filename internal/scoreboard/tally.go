// Package scoreboard keeps how each family's findings turned out, and what its turns took.
//
// The figures are sums for each repository, family and day, so reading them costs the same however many threads there
// are. A job stores what a thread has contributed together with the difference that this makes to the sums, so a change
// counts exactly once, a few seconds after it happened.
package scoreboard

import (
	"math"
	"slices"
	"time"

	"github.com/conclave/conclave/gate"
	"github.com/conclave/conclave/thread"
)

// Tally is the work of one family. A finding counts on the day it was raised. All are whole numbers, so that taking
// a contribution back leaves nothing behind.
type Tally struct {
	Fixed     int64 `json:"fixed,omitempty"`
	Confirmed int64 `json:"confirmed,omitempty"` // by another family, and still open
	Undecided int64 `json:"undecided,omitempty"`
	Refuted   int64 `json:"refuted,omitempty"` // or withdrawn
	Dismissed int64 `json:"dismissed,omitempty"`
	// Alone counts the fixed and confirmed findings that another family had missed: it had reviewed that head first.
	Alone int64 `json:"alone,omitempty"`

	Turns    int64 `json:"turns,omitempty"`
	Millis   int64 `json:"millis,omitempty"`
	Priced   int64 `json:"priced,omitempty"` // the turns that reported a cost
	MicroUSD int64 `json:"micro_usd,omitempty"`
}

func (t *Tally) add(more Tally, sign int64) {
	t.Fixed += sign * more.Fixed
	t.Confirmed += sign * more.Confirmed
	t.Undecided += sign * more.Undecided
	t.Refuted += sign * more.Refuted
	t.Dismissed += sign * more.Dismissed
	t.Alone += sign * more.Alone
	t.Turns += sign * more.Turns
	t.Millis += sign * more.Millis
	t.Priced += sign * more.Priced
	t.MicroUSD += sign * more.MicroUSD
}

// Real is the findings that held up.
func (t Tally) Real() int64 { return t.Fixed + t.Confirmed }

// Decided is the findings that held up or did not.
func (t Tally) Decided() int64 { return t.Real() + t.Refuted + t.Dismissed }

// Raised is all the findings.
func (t Tally) Raised() int64 { return t.Decided() + t.Undecided }

// TurnTime is the mean time from claim to review.
func (t Tally) TurnTime() time.Duration {
	return time.Duration(t.Millis/max(t.Turns, 1)) * time.Millisecond
}

// Cost is all that the turns reported, in dollars.
func (t Tally) Cost() float64 { return float64(t.MicroUSD) / 1e6 }

// TurnCost is the mean over the turns that reported a cost.
func (t Tally) TurnCost() float64 { return t.Cost() / float64(max(t.Priced, 1)) }

// sheet is tallies by day, in UTC, and family. It holds no empty one.
type sheet map[string]map[string]Tally

func dayOf(at time.Time) string { return at.UTC().Format(time.DateOnly) }

func (s sheet) add(day, family string, more Tally, sign int64) {
	if s[day] == nil {
		s[day] = map[string]Tally{}
	}
	sum := s[day][family]
	sum.add(more, sign)
	if s[day][family] = sum; sum == (Tally{}) {
		delete(s[day], family)
	}
	if len(s[day]) == 0 {
		delete(s, day)
	}
}

func (s sheet) merge(other sheet, sign int64) {
	for day, families := range other {
		for family, tally := range families {
			s.add(day, family, tally, sign)
		}
	}
}

// contribution is what one thread adds to the sums.
func contribution(t *thread.Thread, findings []gate.Standing) sheet {
	s, reviewed := sheet{}, map[int]time.Time{}
	for _, r := range t.Reviews {
		turn := Tally{Turns: 1, Millis: r.At.Sub(r.ClaimedAt).Milliseconds()}
		if r.Usage != nil && r.Usage.CostUSD > 0 {
			turn.Priced, turn.MicroUSD = 1, int64(math.Round(r.Usage.CostUSD*1e6))
		}
		s.add(dayOf(r.At), r.Family, turn, 1)
		reviewed[r.Clock] = r.At
	}
	for _, f := range findings {
		tally := outcome(&f)
		if tally.Real() > 0 && missed(t, f.Finding) {
			tally.Alone = 1
		}
		s.add(dayOf(reviewed[f.Clock]), f.Family, tally, 1)
	}
	return s
}

func outcome(f *gate.Standing) Tally {
	switch f.Status {
	case gate.Fixed:
		return Tally{Fixed: 1}
	case gate.Dismissed:
		return Tally{Dismissed: 1}
	case gate.Refuted, gate.Withdrawn:
		return Tally{Refuted: 1}
	}
	if slices.ContainsFunc(f.Counted, func(v *thread.Vote) bool { return !v.Against() && v.Family != f.Family }) {
		return Tally{Confirmed: 1}
	}
	return Tally{Undecided: 1}
}

func missed(t *thread.Thread, f *thread.Finding) bool {
	return slices.ContainsFunc(t.Reviews, func(r thread.Review) bool {
		return r.Clock < f.Clock && r.Family != f.Family && r.Verdict != thread.Comment && t.RoundAt(r.Round).HeadSHA == t.RoundAt(f.Round).HeadSHA
	})
}
