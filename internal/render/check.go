package render

import (
	"fmt"
	"strings"

	"github.com/conclave/conclave/consensus"
	"github.com/conclave/conclave/gate"
	"github.com/conclave/conclave/thread"
)

// A check's summary and text each take 65,535 bytes. The budget leaves room for what follows the lists, and entries
// are left out whole, since a cut could leave a code block open and turn what follows into live Markdown.
const (
	listBudget = 56 << 10
	maxQuoted  = 1500 // code points
)

// Check is the words of a check run.
type Check struct {
	Title, Summary, Text string
}

// CheckOf words a thread's check run.
func CheckOf(t *thread.Thread, j *consensus.Judgement, roster *thread.Roster) Check {
	return Check{
		Title:   Headline(t, j),
		Summary: fmt.Sprintf("Round %d, at %s.\n\n%s\n%s", t.Round(), thread.Short(t.Pull.HeadSHA), Advice(t, j, roster), verdicts(t, j)),
		Text:    findings(j) + commandHints(t, j),
	}
}

func brief(text thread.Text) string {
	if text.Omitted() {
		return "(left out for length)"
	}
	return thread.Clip(text.Value, maxQuoted)
}

var verdictWords = map[thread.Verdict]string{
	thread.Approve: "approves", thread.RequestChanges: "requests changes", thread.Comment: "advises",
}

func verdicts(t *thread.Thread, j *consensus.Judgement) string {
	var reviews []*thread.Review
	for _, v := range j.Voices {
		reviews = append(reviews, v.Review)
	}
	reviews = append(reviews, t.Advice()...)
	if len(reviews) == 0 {
		return ""
	}
	var b strings.Builder
	b.WriteString("\n### Reviewers\n")
	for i, r := range reviews {
		entry := fmt.Sprintf("\n- **%s** (%s) %s", r.Harness, r.Family, verdictWords[r.Verdict])
		switch {
		case r.Void:
			entry += ", but no longer counts"
		case r.Round != t.Round():
			entry += fmt.Sprintf(", carried over from round %d", r.Round)
		case r.Verdict == thread.RequestChanges && j.Voices[i].Approves:
			entry += " only for dismissed findings, which counts as an approval"
		}
		if r.Note != (thread.Text{}) {
			entry += ": " + Line(brief(r.Note))
		}
		if b.Len()+len(entry) > listBudget/2 {
			fmt.Fprintf(&b, "\n- and %d more", len(reviews)-i)
			break
		}
		b.WriteString(entry)
	}
	return b.String() + "\n"
}

// findings lists those that block first, and folds the others away.
func findings(j *consensus.Judgement) string {
	var b strings.Builder
	omitted := 0
	section := func(opening, closing string, belongs func(*gate.Standing) bool) {
		var entries []string
		size := b.Len()
		for i := range j.Gate.Findings {
			s := &j.Gate.Findings[i]
			if !belongs(s) {
				continue
			}
			if omitted == 0 {
				if entry := Finding(s); size+len(entry) <= listBudget {
					entries, size = append(entries, entry), size+len(entry)
					continue
				}
			}
			if entry := "**" + s.ID + "** " + Line(s.Title) + "\n\n"; size+len(entry) <= listBudget {
				entries, size = append(entries, entry), size+len(entry)
			}
			omitted++
		}
		if len(entries) > 0 {
			fmt.Fprintf(&b, opening+"\n\n%s%s\n", len(entries), strings.Join(entries, ""), closing)
		}
	}
	const fold = "</details>\n"
	section("### Blocking (%d)", "", (*gate.Standing).Holds)
	section("<details><summary>Not blocking (%d)</summary>", fold, func(s *gate.Standing) bool { return s.Status == gate.Open && !s.Blocking })
	section("<details><summary>Settled (%d)</summary>", fold, func(s *gate.Standing) bool { return s.Status != gate.Open })
	if omitted > 0 {
		fmt.Fprintf(&b, "For length, %s cut short or left out. `conclave show` and the Details link have them all.\n\n", Count(omitted, "finding"))
	}
	return b.String()
}

var voteWords = map[thread.Choice]string{thread.Confirm: "confirmed it", thread.Deny: "denied it", thread.Fixed: "found it fixed"}

// Finding is one finding with what everybody said of it.
func Finding(s *gate.Standing) string {
	var b strings.Builder
	fmt.Fprintf(&b, "**%s** · %s · %s · %s", s.ID, s.Severity, status(s), Line(s.Title))
	if s.Path != "" {
		b.WriteString(" · " + Code(thread.Place(s.Path, s.Line, s.EndLine)))
	}
	if s.Body != (thread.Text{}) {
		b.WriteString("\n\n" + Quote(brief(s.Body)))
	}
	fmt.Fprintf(&b, "\n\n- %s raised it in round %d", s.RaisedBy, s.Round)
	for _, v := range s.Counted {
		if v.Clock != s.Clock {
			fmt.Fprintf(&b, "\n- %s %s", v.Harness, voteWords[v.Choice])
			if v.Reason != (thread.Text{}) {
				b.WriteString(": " + Line(brief(v.Reason)))
			}
		}
	}
	if d := s.Dismissal; d != nil {
		fmt.Fprintf(&b, "\n- %s dismissed it: %s", Code(d.By), Line(brief(d.Reason)))
	}
	return b.String() + "\n\n"
}

func status(s *gate.Standing) string {
	switch {
	case s.Upheld:
		return "upheld"
	case s.Disputed:
		return "disputed"
	}
	return string(s.Status)
}
