package scoreboard

import (
	"reflect"
	"testing"
	"time"

	"github.com/conclave/conclave/gate"
	"github.com/conclave/conclave/thread"
)

func TestAFindingCountsForItsFamilyByHowItTurnedOut(t *testing.T) {
	t.Parallel()
	at := time.Date(2030, 1, 31, 23, 59, 0, 0, time.UTC)
	by := func(family string, choice thread.Choice) *thread.Vote {
		return &thread.Vote{Family: family, Choice: choice}
	}
	raised := []*thread.Vote{by("a", thread.Confirm)}
	for name, c := range map[string]struct {
		standing gate.Standing
		earlier  thread.Review // on the same head
		want     Tally
	}{
		"unanswered":             {standing: gate.Standing{Status: gate.Open, Counted: raised}, want: Tally{Undecided: 1}},
		"denied once":            {standing: gate.Standing{Status: gate.Open, Counted: append(raised, by("b", thread.Deny))}, want: Tally{Undecided: 1}},
		"confirmed":              {standing: gate.Standing{Status: gate.Open, Counted: append(raised, by("b", thread.Confirm))}, want: Tally{Confirmed: 1}},
		"withdrawn":              {standing: gate.Standing{Status: gate.Withdrawn}, want: Tally{Refuted: 1}},
		"dismissed":              {standing: gate.Standing{Status: gate.Dismissed}, want: Tally{Dismissed: 1}},
		"missed by another":      {gate.Standing{Status: gate.Fixed}, thread.Review{Family: "b", Round: 2}, Tally{Fixed: 1, Alone: 1}},
		"missed, and wrong":      {gate.Standing{Status: gate.Refuted}, thread.Review{Family: "b", Round: 2}, Tally{Refuted: 1}},
		"not there to be missed": {gate.Standing{Status: gate.Fixed}, thread.Review{Family: "b", Round: 1}, Tally{Fixed: 1}},
		"missed by a linter":     {gate.Standing{Status: gate.Fixed}, thread.Review{Family: "b", Round: 2, Verdict: thread.Comment}, Tally{Fixed: 1}},
	} {
		th := &thread.Thread{
			Rounds:  []thread.Round{{HeadSHA: "old"}, {HeadSHA: "new"}},
			Reviews: []thread.Review{{Family: "a", Round: 2, Clock: 2, ClaimedAt: at.Add(-time.Minute), At: at, Usage: &thread.Usage{CostUSD: 0.07}}},
		}
		if c.earlier.Family != "" {
			th.Reviews = append(th.Reviews, c.earlier)
		}
		c.standing.Finding = &thread.Finding{Family: "a", Round: 2, Clock: 2}
		c.want.add(Tally{Turns: 1, Millis: 60_000, Priced: 1, MicroUSD: 70_000}, 1)
		s := contribution(th, []gate.Standing{c.standing})
		if got := s["2030-01-31"]["a"]; got != c.want {
			t.Errorf("%s: %+v", name, got)
		}
		if s.merge(contribution(th, []gate.Standing{c.standing}), -1); !reflect.DeepEqual(s, sheet{}) {
			t.Errorf("%s: taking it back leaves %v", name, s)
		}
	}
}
