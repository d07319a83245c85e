package gate

import (
	"slices"
	"strings"
	"testing"

	"github.com/conclave/conclave/thread"
)

// debate is a thread with one major finding. The script is its rounds, separated by "|": each is a head, then "raised"
// where the finding was, then votes such as a+ (confirm), a- (deny) and a= (fixed). A "!" voids a vote.
func debate(quorum int, script string) *thread.Thread {
	t := &thread.Thread{Terms: thread.Terms{Quorum: quorum, BlockOn: thread.Major}}
	f := thread.Finding{ID: "F1", Severity: thread.Major, Round: 1}
	choices := map[byte]thread.Choice{'+': thread.Confirm, '-': thread.Deny, '=': thread.Fixed}
	for round := range strings.SplitSeq(script, "|") {
		words := strings.Fields(round)
		t.Rounds = append(t.Rounds, thread.Round{HeadSHA: words[0]})
		for _, word := range words[1:] {
			if word == "raised" {
				f.Round = t.Round()
				continue
			}
			f.Votes = append(f.Votes, thread.Vote{Family: word[:1], Choice: choices[word[1]], Round: t.Round(), Void: len(word) > 2})
		}
	}
	t.Findings = []thread.Finding{f}
	return t
}

func TestStanding(t *testing.T) {
	for _, c := range []struct {
		name         string
		quorum       int
		script, want string
	}{
		{"no vote leaves it open", 2, "h1", "open"},
		{"one confirmation", 2, "h1 a+", "open confirmed"},
		{"one upholds at quorum 1", 1, "h1 a+", "open confirmed upheld"},
		{"two uphold", 2, "h1 a+ b+", "open confirmed upheld"},
		{"two uphold at quorum 3", 3, "h1 a+ b+", "open confirmed upheld"},
		{"a family is one voice", 2, "h1 a+ a+", "open confirmed"},
		{"upholding takes this round's votes", 2, "h1 a+ | h2 b+", "open confirmed"},
		{"an old confirmation keeps it open", 2, "h1 a+ b+ | h2", "open"},
		{"two against two is neither upheld nor refuted", 2, "h1 a+ b+ c- d-", "open confirmed"},
		{"two outnumber one", 2, "h1 a+ b+ c-", "open confirmed upheld"},
		{"one never refutes, even at quorum 1", 1, "h1 a+ b-", "open confirmed"},
		{"two refute one", 2, "h1 a+ b- c-", "refuted confirmed"},
		{"a fixed vote counts against", 2, "h1 a+ | h2 b= c-", "refuted"},
		{"the latest vote counts", 2, "h1 a+ a-", "withdrawn"},
		{"a denial of an unconfirmed one", 2, "h1 a-", "withdrawn"},
		{"fixed by its only confirmer", 2, "h1 a+ | h2 a=", "fixed"},
		{"fixed comes before withdrawn", 2, "h1 a- | h2 b=", "fixed"},
		{"one fixed vote against a confirmer", 2, "h1 a+ | h2 b=", "open"},
		{"is enough at quorum 1", 1, "h1 a+ | h2 b=", "fixed"},
		{"two fixed votes pass two old confirmers", 2, "h1 a+ b+ | h2 c= | h3 d=", "fixed"},
		{"but not one of their own round", 2, "h1 a+ b+ | h2 c= d= a+", "open confirmed"},
		{"a fixed vote lapses at the raising head", 2, "h1 a+ | h2 a= | h1", "open"},
		{"and stays lapsed", 2, "h1 a+ | h2 a= | h1 | h2", "open"},
		{"or at a confirmed head", 2, "h1 a+ | h2 a+ | h3 a= | h2", "open"},
		{"but not at another", 2, "h1 a+ | h2 a= | h3", "fixed"},
		{"nor in its own round", 2, "h1 a+ | h2 a= b+ b-", "fixed"},
		{"a head from before the finding can mend it", 2, "h1 | h2 raised a+ | h1 a=", "fixed"},
		{"a denial never lapses", 2, "h1 a+ | h2 a- | h1", "withdrawn"},
		{"a void vote gives way to the one before", 2, "h1 a+ a-!", "open confirmed"},
		{"for, against, for", 2, "h1 a+ b- a+", "open confirmed disputed"},
		{"against, for, against", 2, "h1 b- a+ b-", "open confirmed disputed"},
		{"a dispute ends with its round", 2, "h1 a+ b- | h2 a+", "open confirmed"},
		{"a void vote disputes nothing", 2, "h1 a+ b-! a+", "open confirmed"},
	} {
		th := debate(c.quorum, c.script)
		result := Evaluate(th, th.Round())
		s := result.Findings[0]
		got := string(s.Status) + when(s.ConfirmedNow, " confirmed") + when(s.Upheld, " upheld") + when(s.Disputed, " disputed")
		if got != c.want || result.Clear() != (s.Status != Open) || (len(result.Upheld) > 0) != s.Upheld {
			t.Errorf("%s: %q is %q, blocking %v, upheld %v; want %q", c.name, c.script, got, result.Blocking, result.Upheld, c.want)
		}
	}
}

func when(holds bool, text string) string {
	if holds {
		return text
	}
	return ""
}

func TestAnEarlierRoundIsJudgedWithoutTheLaterOnes(t *testing.T) {
	if got := Evaluate(debate(2, "h1 a+ | h2 a= | h1"), 2).Findings[0].Status; got != Fixed {
		t.Errorf("got %s, want fixed", got)
	}
}

func TestOnlyAnOpenBlockingFindingHoldsTheGate(t *testing.T) {
	th := debate(2, "h1 a+ b+")
	upheld := th.Findings[0]
	for i, severity := range thread.Severities {
		upheld.ID, upheld.Severity = thread.FindingID(i+1), severity
		th.Findings = append(th.Findings, upheld)
	}
	th.Findings[0].Dismissal = &thread.Decision{By: "owner"}
	result, want := Evaluate(th, 1), []string{"F2", "F3"}
	if result.Findings[0].Status != Dismissed || !slices.Equal(result.Blocking, want) || !slices.Equal(result.Upheld, want) {
		t.Errorf("F1 is %s, blocking %v, upheld %v; want dismissed and %v", result.Findings[0].Status, result.Blocking, result.Upheld, want)
	}
}

func TestTheVotesThatCount(t *testing.T) {
	th := debate(2, "h1 a+ b+ | h2 c- a- | h3 b+")
	s := Evaluate(th, 3).Findings[0]
	votes := th.Findings[0].Votes
	if want := []*thread.Vote{&votes[2], &votes[3], &votes[4]}; !slices.Equal(s.Counted, want) {
		t.Errorf("counted %v, want %v", s.Counted, want)
	}
	if s.VoteOf("c") != &votes[2] || s.VoteOf("a") != &votes[3] || s.VoteOf("d") != nil {
		t.Errorf("the votes of c, a and d are %v, %v and %v", s.VoteOf("c"), s.VoteOf("a"), s.VoteOf("d"))
	}
	if got, want := FlaggedHeads(th, s.Finding), []string{"h1", "h3"}; !slices.Equal(got, want) {
		t.Errorf("flagged %v, want %v", got, want)
	}
}

func TestRepeats(t *testing.T) {
	type report = thread.SubmittedFinding
	earlier := func(status Status, title string, line, clock int) Standing {
		return Standing{Status: status, Finding: &thread.Finding{Severity: thread.Major, Path: "a.go", Title: title, Line: line, Clock: clock}}
	}
	result := Result{Findings: []Standing{
		earlier(Open, "Nil map", 10, 1), earlier(Dismissed, "Nil map", 50, 1), earlier(Fixed, "a < b is wrong", 5, 1),
		earlier(Fixed, "Leak", 7, 1), earlier(Open, "Leak", 7, 2),
	}}
	at := func(title string, line int) report {
		return report{Severity: thread.Major, Path: "a.go", Title: title, Line: line}
	}
	for _, c := range []struct {
		name    string
		advisor bool
		reports []report
		want    []int
	}{
		{"nothing", false, nil, nil},
		{"case and punctuation aside", false, []report{at("`NIL` map!", 0)}, []int{0}},
		{"another operator is another fault", false, []report{at("a > b is wrong", 5)}, []int{-1}},
		{"another file", false, []report{{Severity: thread.Major, Path: "b.go", Title: "Nil map"}}, []int{-1}},
		{"a higher severity", false, []report{{Severity: thread.Blocker, Path: "a.go", Title: "Nil map"}}, []int{-1}},
		{"a lower severity", false, []report{{Severity: thread.Nit, Path: "a.go", Title: "Nil map"}}, []int{0}},
		{"the nearest line above", false, []report{at("Nil map", 29)}, []int{0}},
		{"the nearest line below", false, []report{at("Nil map", 31)}, []int{1}},
		{"the nearest line, past both", false, []report{at("Nil map", 90)}, []int{1}},
		{"one to one, nearest first", false, []report{at("Nil map", 13), at("Nil map", 11), at("Nil map", 12)}, []int{1, 0, -1}},
		{"a tie goes to the newer", false, []report{at("Leak", 7)}, []int{4}},
		{"a reviewer repeats a fixed one", false, []report{at("a < b is wrong", 5)}, []int{2}},
		{"an advisor finds it anew", true, []report{at("a < b is wrong", 5), at("Nil map", 50)}, []int{-1, 1}},
	} {
		if got := result.Repeats(c.reports, c.advisor); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %v, want %v", c.name, got, c.want)
		}
	}
}
