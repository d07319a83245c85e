package thread

import (
	"cmp"
	"fmt"
	"net/url"
	"strings"
)

// Submission is what a review turn sends in.
type Submission struct {
	Stance     Stance             `json:"stance" jsonschema:"independent, unless you agree (confirm) or disagree (deny) with the reviews before yours; confirm also confirms every open blocking finding that you leave without a vote"`
	Verdict    Verdict            `json:"verdict" jsonschema:"request_changes if you raise or confirm a blocking finding, else approve; comment is for advisors only"`
	Findings   []SubmittedFinding `json:"findings,omitempty" jsonschema:"new defects only; vote on the ones that already have an id"`
	Votes      []SubmittedVote    `json:"votes,omitempty" jsonschema:"one for every open blocking finding"`
	Note       string             `json:"note,omitempty" jsonschema:"what you checked, in a sentence or two"`
	VerdictURL string             `json:"verdict_url,omitempty" jsonschema:"a link to the full review, if it lives elsewhere"`
	Usage      *Usage             `json:"usage,omitempty" jsonschema:"what the turn cost; filled in by the harness, not the model"`
}

// SubmittedFinding is a finding as its reviewer words it.
type SubmittedFinding struct {
	Severity     Severity `json:"severity"`
	Title        string   `json:"title" jsonschema:"the defect in one line, at most 200 characters"`
	Body         string   `json:"body,omitempty" jsonschema:"the input or sequence that fails, and what happens"`
	Path         string   `json:"path,omitempty" jsonschema:"relative to the repository's root"`
	Line         int      `json:"line,omitempty" jsonschema:"in the file as it is at the head commit"`
	EndLine      int      `json:"end_line,omitempty"`
	Suggestion   string   `json:"suggestion,omitempty" jsonschema:"code that replaces exactly line to end_line, without a fence"`
	IntroducedBy string   `json:"introduced_by,omitempty" jsonschema:"only if an earlier fix caused this defect: that fix's commit"`
}

// SubmittedVote is a vote as its reviewer words it.
type SubmittedVote struct {
	Finding string `json:"finding" jsonschema:"the finding's id, such as F1"`
	Vote    Choice `json:"vote" jsonschema:"confirm: it is real at this head; deny: it never was; fixed: a push has mended it"`
	Reason  string `json:"reason,omitempty" jsonschema:"required for deny and fixed"`
}

// Normalize puts a submission in its one spelling, or refuses what is wrong with it whatever the thread.
func (s *Submission) Normalize() error {
	err := cmp.Or(
		OneOf("stance", &s.Stance, Stances),
		OneOf("verdict", &s.Verdict, Verdicts),
		CheckText("note", s.Note, MaxBody),
		checkLink("verdict_url", s.VerdictURL),
		s.Usage.Check(),
	)
	if err != nil {
		return err
	}
	if len(s.Findings) > MaxReviewFindings {
		return Invalidf("findings", "has %d entries; send the %d that matter most", len(s.Findings), MaxReviewFindings)
	}
	for i := range s.Findings {
		if err := s.Findings[i].normalize(fmt.Sprintf("findings[%d].", i)); err != nil {
			return err
		}
	}
	for i := range s.Votes {
		if err := s.Votes[i].normalize(fmt.Sprintf("votes[%d].", i)); err != nil {
			return err
		}
	}
	return nil
}

func (f *SubmittedFinding) normalize(at string) error {
	if f.Line < 0 {
		return Invalidf(at+"line", "must be 1 or more")
	}
	if f.EndLine != 0 && (f.Line == 0 || f.EndLine < f.Line) {
		return Invalidf(at+"end_line", "needs a line that is not after it")
	}
	return cmp.Or(
		NormalizeSeverity(at+"severity", &f.Severity),
		NormalizeTitle(at+"title", &f.Title),
		CheckText(at+"body", f.Body, MaxBody),
		NormalizePath(at+"path", &f.Path),
		CheckText(at+"suggestion", f.Suggestion, MaxBody),
		CheckText(at+"introduced_by", f.IntroducedBy, MaxTitle),
	)
}

func (v *SubmittedVote) normalize(at string) error {
	if err := OneOf(at+"vote", &v.Vote, Choices); err != nil {
		return err
	}
	if v.Vote != Confirm && strings.TrimSpace(v.Reason) == "" {
		return Invalidf(at+"reason", "is required for a %s vote", v.Vote)
	}
	return CheckText(at+"reason", v.Reason, MaxBody)
}

func checkLink(field, link string) error {
	if link == "" {
		return nil
	}
	if u, err := url.Parse(link); err != nil || u.Host == "" || u.Scheme != "https" && u.Scheme != "http" {
		return Invalidf(field, "must be an http or https address")
	}
	return CheckText(field, link, MaxPath)
}
