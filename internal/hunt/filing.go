package hunt

import (
	"fmt"

	"github.com/conclave/conclave/thread"
)

// TitleKey is equal for titles that are duplicates. It ignores the invisible characters that make a title inert.
func TitleKey(title string) string { return thread.TitleKey(visible(title)) }

// Issue is one of the repository's issues.
type Issue struct {
	Link
	Title    string
	Standing bool   // open, or closed as not planned
	Finding  string // the finding that the App filed it for
}

// Tracker is what is known of the repository just before a finding is filed.
type Tracker struct {
	Issues []Issue
	Public bool
	Secret bool // a finding with the same title is an undisclosed security fault
}

// Triage ends the filing step if that takes no new issue, and otherwise reports that one is to be created.
func (c *Case) Triage(t Tracker) (create bool) {
	f, key := c.Finding, TitleKey(c.Finding.Report.Title)
	var twin *Issue
	for i := range t.Issues {
		issue := &t.Issues[i]
		if issue.Finding == f.ID { // the answer to an earlier try was lost
			c.Filed(issue.Link)
			return false
		}
		if twin == nil && issue.Standing && TitleKey(issue.Title) == key {
			twin = issue
		}
	}
	f.Security = f.Security || t.Public && (t.Secret || f.Unrated)
	switch {
	case c.Roster.IsRevoked(f.Validator):
		f.Work.Step = ToValidate
		c.Fail("its validator, " + f.Validator + ", was revoked before it was filed")
	case twin != nil:
		f.Issue = twin.Link
		c.move(Line{Stage: Duplicate, By: server, Reason: fmt.Sprintf("issue %d has the same title", twin.Number), URL: twin.URL}, "")
	case f.Released:
		return true
	case c.Hunt.capped():
		c.move(Line{Stage: Capped, By: server, Reason: fmt.Sprintf("the hunt has reached its cap of %d", Cap)}, "")
	case t.Public && f.Unrated:
		c.move(Line{Stage: Held, By: server, Reason: "the repository is public, and the validator did not say whether it is a security fault; an admin can release it"}, "")
	case t.Public && f.Security:
		c.move(Line{Stage: Held, By: server, Reason: "a security fault in a public repository; an admin can release it"}, "")
	default:
		return true
	}
	return false
}

// Filed ends the filing step with the finding's own issue.
func (c *Case) Filed(issue Link) {
	var next Step
	if c.Finding.Issue = issue; c.Hunt.Terms.Autofix {
		next = ToFix
	}
	c.move(Line{Stage: Filed, By: server, URL: issue.URL}, next)
	c.Advance()
}

// Proposed ends the proposing step with the fix's pull request.
func (c *Case) Proposed(pull Link) {
	fix := &c.Finding.Fix
	fix.Pull = pull
	c.move(Line{Stage: Fix, By: fix.Fixer, Reason: fix.Note, URL: pull.URL}, ToFollow)
}
