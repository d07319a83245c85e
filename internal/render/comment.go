package render

import (
	"fmt"
	"slices"
	"strings"

	"github.com/conclave/conclave/consensus"
	"github.com/conclave/conclave/gate"
	"github.com/conclave/conclave/thread"
)

// Together these keep a comment within listBudget, whatever escaping does to its texts.
const (
	proseBudget      = 24 << 10
	suggestionBudget = 24 << 10
)

// fitted is as much of a text as form can show within a budget of bytes. It cuts before form, so nothing stays open.
func fitted(text string, budget int, form func(string) string) string {
	shown := form(text)
	for limit := min(len(text), budget); len(shown) > budget; limit = limit * 3 / 4 {
		shown = form(thread.Clip(text, limit))
	}
	return shown
}

// FindingComment is a finding as its author sees it. If exact, it sits on the very lines that its suggestion replaces.
func FindingComment(t *thread.Thread, s *gate.Standing, exact bool) string {
	return findingPost(t, s, exact, proseBudget)
}

func findingPost(t *thread.Thread, s *gate.Standing, exact bool, budget int) string {
	about := Line(s.Title)
	if !exact && s.Path != "" {
		about += fmt.Sprintf("\n\nAt %s in %s.", Code(thread.Place(s.Path, s.Line, s.EndLine)), thread.Short(t.RoundAt(s.Round).HeadSHA))
	}
	if s.Body.Value != "" {
		about += "\n\n" + fitted(s.Body.Value, budget, Block)
	}
	if s.Status != gate.Open {
		return fmt.Sprintf("**%s · %s** · %s\n\n<details><summary>What was found</summary>\n\n%s\n\n</details>\n", s.ID, s.Status, closing(t, s), about)
	}
	return fmt.Sprintf("**%s · %s** · %s%s\n\n%s\n", s.ID, s.Severity, about, suggestion(s.Suggestion.Value, exact), support(s))
}

// suggestion offers code to commit only where it can show it byte for byte.
func suggestion(code string, exact bool) string {
	code = strings.ReplaceAll(code, "\r\n", "\n")
	switch safe := disarm(code); {
	case code == "":
		return ""
	case len(safe) > suggestionBudget:
		return "\n\nThe suggested change is too long for a comment; `conclave show --json` has it."
	case exact && safe == code:
		return "\n\n" + fenced("suggestion", code)
	default:
		return "\n\nSuggested instead:\n\n" + fenced("", safe)
	}
}

// voters names the harnesses whose counted vote is one of the choices.
func voters(s *gate.Standing, choices ...thread.Choice) string {
	var names []string
	for _, v := range s.Counted {
		if slices.Contains(choices, v.Choice) {
			names = append(names, Code(v.Harness))
		}
	}
	return List(names)
}

func support(s *gate.Standing) string {
	words := "Raised by " + Code(s.RaisedBy) + "."
	if names := voters(s, thread.Confirm); names != "" {
		words += " Confirmed by " + names + "."
	}
	if names := voters(s, thread.Deny, thread.Fixed); names != "" {
		words += " Opposed by " + names + "."
	}
	return words
}

func closing(t *thread.Thread, s *gate.Standing) string {
	if d := s.Dismissal; d != nil {
		return fmt.Sprintf("%s dismissed it: %s", Code(d.By), Line(brief(d.Reason)))
	}
	if s.Status != gate.Fixed {
		return voters(s, thread.Deny, thread.Fixed) + " found that it does not hold."
	}
	round := 0
	for _, v := range s.Counted {
		if v.Choice == thread.Fixed {
			round = v.Round
		}
	}
	return fmt.Sprintf("%s found it fixed in %s.", voters(s, thread.Fixed), thread.Short(t.RoundAt(round).HeadSHA))
}

// Review is the body of the review that posts findings at a head: inline of them on their lines, and the others here.
func Review(t *thread.Thread, head string, inline int, others []*gate.Standing) string {
	var b strings.Builder
	fmt.Fprintf(&b, "The review of %s left %s.", thread.Short(head), Count(inline+len(others), "blocking finding"))
	if inline > 0 {
		b.WriteString(" Reply to one, and the reviewers who confirm it will answer.")
	}
	b.WriteString("\n")
	for i, s := range others {
		entry := "\n---\n\n" + findingPost(t, s, false, max(proseBudget/len(others), 512))
		if b.Len()+len(entry) > listBudget {
			fmt.Fprintf(&b, "\n---\n\nFor length, %s left out. The check has more, and `conclave show` all.\n", Count(len(others)-i, "finding"))
			break
		}
		b.WriteString(entry)
	}
	return b.String()
}

// Summary is the one comment that says where the review stands, with the findings that have been posted.
func Summary(t *thread.Thread, j *consensus.Judgement, roster *thread.Roster, posted []*gate.Standing, detailsURL string) string {
	var b strings.Builder
	fmt.Fprintf(&b, "### %s\n\nRound %d, at %s. %s\n\n", Line(Headline(t, j)), t.Round(), thread.Short(t.Pull.HeadSHA), Advice(t, j, roster))
	for i, s := range posted {
		entry := fmt.Sprintf("- **%s** · %s · %s\n", s.ID, s.Status, Line(s.Title))
		if b.Len()+len(entry) > listBudget {
			fmt.Fprintf(&b, "- and %d more\n", len(posted)-i)
			break
		}
		b.WriteString(entry)
	}
	fmt.Fprintf(&b, "\n[The whole review](%s) · `/conclave help` lists what a maintainer can do.\n", detailsURL)
	return b.String()
}
