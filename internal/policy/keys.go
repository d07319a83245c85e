package policy

import (
	"slices"
	"strings"
	"time"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/conclave/conclave/thread"
)

const (
	maxQuorum = 10
	maxCap    = 100
	maxTurns  = 1000
	maxLabel  = 50 // GitHub's limit
)

type (
	policy     = thread.Policy
	pathRule   = thread.PathRule
	authorRule = thread.AuthorRule
)

var policyKeys = table[policy]{
	field("quorum", number(1, maxQuorum), func(p *policy) *int { return &p.Quorum },
		"How many families must approve."),
	field("review_cap", number(1, maxCap), func(p *policy) *int { return &p.ReviewCap },
		"Reviews in one round before a maintainer is called. Unless set: 5, or 2 × quorum + 1 if that is more."),
	field("max_turns", number(1, maxTurns), func(p *policy) *int { return &p.MaxTurns },
		"Turns since the last consensus, however they ended, before a maintainer is called."),
	field("stall_after", duration(time.Second), func(p *policy) *time.Duration { return &p.StallAfter },
		"How long a round may go without a review before the check asks for attention."),
	field("settle", duration(0), func(p *policy) *time.Duration { return &p.Settle },
		"How long to wait after a push before the first turn."),
	field("block_on", severity, func(p *policy) *thread.Severity { return &p.BlockOn },
		"The lowest severity at which a finding blocks."),
	field("trigger", oneOf(thread.TriggerAll, thread.TriggerLabel), func(p *policy) *string { return &p.Trigger },
		"Review every pull request, or only those with the label."),
	field("label", prose(maxLabel, thread.RequireText), func(p *policy) *string { return &p.Label },
		"The label that asks for a review when the trigger is label."),
	field("drafts", boolean, func(p *policy) *bool { return &p.Drafts },
		"Review drafts too."),
	field("forks", oneOf(thread.ForksMaintainer, thread.ForksAll), func(p *policy) *string { return &p.Forks },
		"Whether an outsider's head waits for a maintainer to admit it, or all are reviewed."),
	field("required_reviewers", families, func(p *policy) *[]string { return &p.RequiredReviewers },
		"Families that must have reviewed a round before it passes."),
	field("instructions", instructions, func(p *policy) *string { return &p.Instructions },
		"Added to every reviewer's prompt."),
	field("paths", list(refined(pathKeys.rule(), checkPathRule)), func(p *policy) *[]pathRule { return &p.Paths },
		"Rules by changed file. A pull request needs the highest quorum of its files."),
	field("authors", refined(list(authorKeys.rule()), checkAuthorRules), func(p *policy) *[]authorRule { return &p.Authors },
		"Rules by author. One replaces the quorum while its login has made every push."),
	field("round_ceiling", oneOf(thread.CeilingAgents, thread.CeilingAll, thread.CeilingOff),
		func(p *policy) *string { return &p.RoundCeiling },
		"Whose pull requests go to a maintainer after two failed rounds."),
	field("carry_over", boolean, func(p *policy) *bool { return &p.CarryOver },
		"Keep approvals when a new head has the very same diff."),
	field("self_dismiss", boolean, func(p *policy) *bool { return &p.SelfDismiss },
		"Let maintainers dismiss and override on their own pull requests."),
	field("comments", boolean, func(p *policy) *bool { return &p.Comments },
		"Post findings on the pull request as well as in the check run."),
	field("progress", boolean, func(p *policy) *bool { return &p.Progress },
		"Show the check run from the start. If false, there is none before the first success."),
	field("autofix", boolean, func(p *policy) *bool { return &p.Autofix },
		"Let a hunt open pull requests that fix what it files."),
	field("automerge", boolean, func(p *policy) *bool { return &p.Automerge },
		"Merge those pull requests on consensus. It counts only with autofix."),
}

var pathKeys = table[pathRule]{
	required(field("match", globs, func(r *pathRule) *[]string { return &r.Match },
		"Paths and globs from the repository's root.")),
	field("quorum", pointer(number(0, maxQuorum)), func(r *pathRule) **int { return &r.Quorum },
		"The quorum for these files; 0 needs no review."),
	field("instructions", instructions, func(r *pathRule) *string { return &r.Instructions },
		"Added to the prompt when one of these files changes."),
}

var authorKeys = table[authorRule]{
	required(field("login", login, func(r *authorRule) *string { return &r.Login },
		"A GitHub login, in any letter case.")),
	required(field("quorum", number(0, maxQuorum), func(r *authorRule) *int { return &r.Quorum },
		"The quorum for this author; 0 needs no review.")),
}

var instructions = prose(thread.MaxBody, thread.CheckText)

var family = scalar(jsonschema.Schema{Type: "string"}, func(name, text string) (string, error) {
	text = strings.ToLower(text)
	return text, thread.CheckName(name, text)
})

var families = refined(list(family), func(_ value, names []string) ([]string, error) {
	slices.Sort(names)
	return slices.Compact(names), nil
})

var login = scalar(jsonschema.Schema{Type: "string"}, func(name, text string) (string, error) {
	err := thread.NormalizeLogin(name, &text)
	return text, err
})

func checkPathRule(v value, rule pathRule) (pathRule, error) {
	if rule.Quorum == nil && rule.Instructions == "" {
		return rule, v.errorf("does nothing; give it a quorum or instructions")
	}
	return rule, nil
}

func checkAuthorRules(v value, rules []authorRule) ([]authorRule, error) {
	for i, rule := range rules {
		if slices.ContainsFunc(rules[:i], func(earlier authorRule) bool { return earlier.Login == rule.Login }) {
			return nil, value{v.node.Content[i], v.name}.errorf("has two rules for %s; keep one", rule.Login)
		}
	}
	return rules, nil
}
