package thread

import (
	"slices"
	"testing"
	"time"
)

func TestFindingIDs(t *testing.T) {
	th := Thread{Findings: make([]Finding, 2)}
	for id, want := range map[string]int{"F1": 0, "f2": 1, "F0": -1, "F3": -1, "F-1": -1, "1": -1, "F": -1, "": -1, "F99999999999999999999": -1} {
		if got := th.FindingIndex(id); got != want {
			t.Errorf("%q is at %d, want %d", id, got, want)
		}
	}
}

func TestCommitsMayBeAbbreviatedToSevenDigits(t *testing.T) {
	th := Thread{Rounds: []Round{{HeadSHA: "abcdef0123"}, {HeadSHA: "9999999999"}, {HeadSHA: "abcdef0123"}}}
	for commit, want := range map[string]int{"ABCDEF0": 3, "9999999999": 2, "abcdef": 0, "": 0, "abcdef01234": 0} {
		if got := th.LastRoundAt(commit); got != want {
			t.Errorf("%q is round %d, want %d", commit, got, want)
		}
	}
}

func TestTitlesThatAreTheSame(t *testing.T) {
	for _, c := range []struct {
		a, b string
		same bool
	}{
		{"Nil map in `Load`.", "nil-map in LOAD", true},
		{"“Été” — wrong", "été wrong", true},
		{"a < b", "a > b", false},
		{"Off by 1", "Off by 2", false},
		{"???", "!!!", false},
	} {
		if (TitleKey(c.a) == TitleKey(c.b)) != c.same {
			t.Errorf("%q and %q: want same=%t", c.a, c.b, c.same)
		}
	}
}

func TestClipCountsCodePoints(t *testing.T) {
	if whole, cut := Clip("ééé", 3), Clip("éééé", 3); whole != "ééé" || cut != "éé…" {
		t.Errorf("got %q and %q", whole, cut)
	}
}

func TestTextsComeInOrderOfNeed(t *testing.T) {
	th := Thread{
		Terms: Terms{Instructions: Prose("instructions")}, Pull: Pull{Body: Prose("description")},
		Findings: []Finding{
			{ID: "F1", Body: Prose("urgent"), Suggestion: Prose("suggestion"), Replies: []Reply{{Body: Prose("reply")}}, Votes: []Vote{{Reason: Prose("replaced")}, {Family: "other"}, {Reason: Prose("vote")}}},
			{ID: "F2", Body: Prose("settled"), Dismissal: &Decision{Reason: Prose("dismissal")}},
		},
		Fixes:   []Fix{{Note: Prose("fix")}},
		Reviews: []Review{{Note: Prose("old")}, {Note: Prose("new")}},
		Rounds:  []Round{{Override: &Decision{Reason: Prose("override")}, Resolved: &Decision{Reason: Prose("resolved")}}},
	}
	var got []string
	for _, text := range th.Texts(func(f *Finding) bool { return f.ID == "F1" }) {
		got = append(got, text.Value)
	}
	want := []string{"instructions", "description", "urgent", "reply", "vote", "suggestion", "settled", "dismissal", "fix", "new", "old", "override", "resolved", "replaced"}
	if !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestABudgetNeverLengthensATurn(t *testing.T) {
	now := time.Unix(0, 0)
	turn := func(lease, wall time.Duration, steps int) Turn {
		return Turn{ClaimedAt: now, Lease: lease, ExpiresAt: now.Add(lease), Deadline: now.Add(wall), MaxSteps: steps}
	}
	usual := turn(15*time.Minute, 45*time.Minute, 60)
	for budget, want := range map[Budget]Turn{
		{}:                              usual,
		{WallSeconds: 9000}:             usual,
		{WallSeconds: -1, MaxSteps: -1}: usual,
		{WallSeconds: 1200}:             turn(15*time.Minute, 20*time.Minute, 60),
		{WallSeconds: 60, MaxSteps: 5}:  turn(time.Minute, time.Minute, 5),
	} {
		got := usual
		if got.Narrow(budget); got != want {
			t.Errorf("%+v gives %+v, want %+v", budget, got, want)
		}
	}
}
