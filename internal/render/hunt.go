package render

import (
	"fmt"
	"net/url"
	"regexp"
	"strings"

	"github.com/conclave/conclave/internal/hunt"
	"github.com/conclave/conclave/thread"
)

// A finding's description, evidence and grounds share the 65,535 bytes that GitHub takes.
const huntBudget = 16 << 10

var (
	plainMention   = regexp.MustCompile(`\B(@)([[:alnum:]])`)
	plainReference = regexp.MustCompile(`(?i)(#|\bGH-|/issues/|/pull/)(\d)`)
	skipsCI        = regexp.MustCompile(`(?i)(\[|\*\*\*)((?:skip|no|ci|actions)[ _-])`)
)

// Title is untrusted text where Markdown is not read, as in a title or a commit message. It stays as it is, but for
// a gap in whatever would mention somebody, refer to an issue and so could close it, or tell CI not to run.
func Title(text string) string {
	text = oneLine(text)
	for _, live := range []*regexp.Regexp{plainMention, plainReference, skipsCI} {
		text = live.ReplaceAllString(text, "$1"+gap+"$2")
	}
	return thread.Clip(text, maxGitHubTitle)
}

const maxGitHubTitle = 256

// Issue is the body of a finding's issue. repoURL is the repository's page.
func Issue(h *hunt.Hunt, f *hunt.Finding, repoURL string) string {
	var b strings.Builder
	report := &f.Report
	fmt.Fprintf(&b, "**Severity:** %s\n\n**Where:** ", report.Severity)
	if report.Path != "" {
		fmt.Fprintf(&b, "[%s](%s) at ", Code(thread.Place(report.Path, report.Line, 0)), permalink(repoURL, h.HeadSHA, report))
	}
	fmt.Fprintf(&b, "commit `%s`\n\n", h.HeadSHA)
	if body := fitted(report.Body, huntBudget, Block); body != "" {
		b.WriteString(body + "\n\n")
	}
	fmt.Fprintf(&b, "### Evidence\n\n%s\n\n", fitted(report.Evidence, huntBudget, Block))
	fmt.Fprintf(&b, "### Validation\n\nFound by %s. Validated independently by %s:\n\n%s\n\n", Code(h.Hunter), Code(f.Validator), fitted(f.Grounds, huntBudget, Quote))
	fmt.Fprintf(&b, "<sub>Filed by conclave as finding `%s`. Close it as not planned, and no hunt files this title again.</sub>\n", f.ID)
	return b.String()
}

func permalink(repoURL, sha string, report *thread.HuntedFinding) string {
	parts := strings.Split(report.Path, "/")
	for i, part := range parts {
		parts[i] = strings.ReplaceAll(url.QueryEscape(part), "+", "%20") // PathEscape would leave @ and &
	}
	link := repoURL + "/blob/" + sha + "/" + strings.Join(parts, "/")
	if report.Line > 0 {
		link += fmt.Sprintf("#L%d", report.Line)
	}
	return link
}

// FixTitle is the title of a fix's pull request, and of the commit that merges it.
func FixTitle(f *hunt.Finding) string { return Title("Fix: " + f.Report.Title) }

// FixCommit is the message of a fix's commit. No model wrote any of it.
func FixCommit(f *hunt.Finding) string {
	return fmt.Sprintf("Fix the defect in issue %d\n\n%s", f.Issue.Number, FixCredit(f))
}

// FixCredit says in a commit message where a fix came from.
func FixCredit(f *hunt.Finding) string {
	return fmt.Sprintf("Written by the harness %s for conclave's finding %s.\n", Title(f.Fix.Fixer), f.ID)
}

// FixPull is the description of a fix's pull request. The fixer's note stays out of it, since the reviewers read it.
func FixPull(h *hunt.Hunt, f *hunt.Finding) string {
	then := "If they agree, it is a maintainer's to merge."
	if h.Terms.Automerge {
		then = "If they agree and every other check passes, conclave merges this very commit. A push to the branch stops that."
	}
	return fmt.Sprintf("Closes #%d.\n\nWritten by %s for finding `%s`. Reviewers that are separate from it judge the change. %s\n",
		f.Issue.Number, Code(f.Fix.Fixer), f.ID, then)
}
