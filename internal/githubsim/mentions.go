package githubsim

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/text"
)

const reference = `(?:(?:[\w.-]+/[\w.-]+)?#|\bGH-|https?://[^\s/]+/[\w.-]+/[\w.-]+/(?:issues|pull)/)(\d+)\b`

var (
	mention = regexp.MustCompile(`(?i)(?:^|[^\w&/])(@[a-z\d][a-z\d-]*(?:/[\w-]+)?|` + reference + `)`)
	closing = regexp.MustCompile(`(?i)\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):?\s+(` + reference + `)`)
)

// Mentions lists whom the App's own texts have notified and what they have left a backlink on, as written: "@ann",
// "@org/team", "#12", "owner/repo#12" or a URL.
func (s *Sim) Mentions() []string {
	defer s.lock()()
	return slices.Clone(s.mentions)
}

func (s *Sim) noteMarkdown(actor, markdown string) { s.notePlain(actor, prose(markdown)) }

// notePlain is for commit messages, where code spans hide nothing.
func (s *Sim) notePlain(actor, plain string) {
	if actor != s.app.Login() {
		return
	}
	for _, m := range mention.FindAllStringSubmatch(plain, -1) {
		s.mentions = append(s.mentions, m[1])
	}
}

// prose is Markdown's text outside code.
func prose(markdown string) string {
	var out strings.Builder
	source := []byte(markdown)
	_ = ast.Walk(goldmark.DefaultParser().Parse(text.NewReader(source)), func(n ast.Node, entering bool) (ast.WalkStatus, error) {
		t, isText := n.(*ast.Text)
		switch {
		case !isText:
			out.WriteByte(' ')
		case entering:
			out.Write(t.Value(source))
		case t.SoftLineBreak() || t.HardLineBreak():
			out.WriteByte('\n')
		}
		if link, ok := n.(*ast.AutoLink); ok && entering {
			out.Write(link.URL(source))
		}
		if n.Kind() == ast.KindCodeSpan {
			return ast.WalkSkipChildren, nil
		}
		return ast.WalkContinue, nil // the walk cannot fail
	})
	return out.String()
}

// closeReferenced acts on the closing keywords in text that has reached the default branch.
func (s *Sim) closeReferenced(r *repo, plain, actor string) {
	for _, m := range closing.FindAllStringSubmatch(plain, -1) {
		if strings.Contains(m[1], "/") && !strings.Contains(strings.ToLower(m[1]), strings.ToLower(r.fullName())) {
			continue
		}
		number, _ := strconv.Atoi(m[2])
		if p := r.pulls[number]; p != nil && p.open() {
			s.closePull(p, actor)
		} else if i := r.issues[number]; i != nil && i.open() {
			s.closeIssue(i, "completed", actor)
		}
	}
}
