package hunt

import (
	"cmp"
	"encoding/json"
	"fmt"

	"github.com/conclave/conclave/thread"
)

// submitted ends the live turn, with the whole of what it said on the record, and returns its holder.
func (c *Case) submitted(said any) (string, error) {
	if err := c.CheckRunning(); err != nil {
		return "", err
	}
	detail, err := json.Marshal(said)
	if err != nil {
		return "", fmt.Errorf("record a submission: %w", err)
	}
	holder := c.Work().Turns.Live.Harness
	c.endTurn(thread.Submitted, false, string(detail), c.Now)
	c.Hunt.ActiveAt = c.Now
	return holder, nil
}

// SubmitHunt ends the live hunt turn, and returns a case for each new finding.
func (c *Case) SubmitHunt(s *thread.HuntSubmission) ([]*Case, error) {
	if err := normalizeHunt(s); err != nil {
		return nil, err
	}
	hunter, err := c.submitted(s)
	if err != nil {
		return nil, err
	}
	h := c.Hunt
	h.Hunter, h.Findings = hunter, make([]Summary, len(s.Findings))
	h.Work.begin("", c.Now)
	cases := make([]*Case, len(s.Findings))
	for i, report := range s.Findings {
		found := *c
		found.Finding = &Finding{ID: h.FindingID(i + 1), Hunt: h.ID, Number: i + 1, RepoID: h.RepoID, Report: report}
		found.move(Line{Stage: Found, By: hunter}, ToValidate)
		found.Advance()
		cases[i] = &found
	}
	return cases, nil
}

func normalizeHunt(s *thread.HuntSubmission) error {
	if s.Findings == nil {
		return thread.Invalidf("findings", "is required; send [] if there are none")
	}
	if len(s.Findings) > thread.MaxReviewFindings {
		return thread.Invalidf("findings", "has %d entries; send the %d that matter most", len(s.Findings), thread.MaxReviewFindings)
	}
	for i := range s.Findings {
		f, at := &s.Findings[i], fmt.Sprintf("findings[%d].", i)
		err := cmp.Or(
			thread.NormalizeSeverity(at+"severity", &f.Severity),
			thread.NormalizeTitle(at+"title", &f.Title),
			thread.CheckText(at+"body", f.Body, thread.MaxBody),
			thread.RequireText(at+"evidence", f.Evidence, thread.MaxBody),
			thread.NormalizePath(at+"path", &f.Path),
		)
		if err != nil {
			return err
		}
		if f.Line < 0 {
			return thread.Invalidf(at+"line", "must be 1 or more")
		}
	}
	return s.Usage.Check()
}

// SubmitValidation ends the live validate turn.
func (c *Case) SubmitValidation(v *thread.Validation) error {
	if v.Real == nil {
		return thread.Invalidf("real", "is required; say true or false")
	}
	err := cmp.Or(thread.RequireText("reason", v.Reason, thread.MaxBody), v.Usage.Check())
	if err == nil && v.Severity != "" {
		err = thread.NormalizeSeverity("severity", &v.Severity)
	}
	if err != nil {
		return err
	}
	validator, err := c.submitted(v)
	if err != nil {
		return err
	}
	f := c.Finding
	f.Validator, f.Grounds = validator, v.Reason
	f.Security, f.Unrated = f.Security || v.Security != nil && *v.Security, *v.Real && v.Security == nil
	if !*v.Real {
		c.move(Line{Stage: Rejected, By: validator, Reason: v.Reason}, "")
		return nil
	}
	f.Report.Severity = cmp.Or(v.Severity, f.Report.Severity)
	c.move(Line{Stage: Validated, By: validator, Reason: v.Reason}, ToFile)
	return nil
}

// SubmitFix ends the live fix turn with files that ReadFix and CheckChange have passed. The record holds each file's
// git object id in place of its content.
func (c *Case) SubmitFix(s *thread.FixSubmission, files []File) error {
	said := struct {
		Note  string        `json:"note,omitempty"`
		Files []string      `json:"files"`
		Usage *thread.Usage `json:"usage,omitempty"`
	}{Note: s.Note, Usage: s.Usage}
	for _, file := range files {
		said.Files = append(said.Files, file.String())
	}
	fixer, err := c.submitted(said)
	if err != nil {
		return err
	}
	c.Finding.Fix.Fixer, c.Finding.Fix.Note = fixer, s.Note
	c.begin(ToPropose)
	return nil
}
