package hunt

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/conclave/conclave/thread"
)

// Terms are a hunt's settings, fixed at its start.
type Terms struct {
	Autofix   bool          `json:"autofix,omitempty"`
	Automerge bool          `json:"automerge,omitempty"`
	Quorum    int           `json:"quorum"`
	Required  []string      `json:"required,omitempty"`
	Patience  time.Duration `json:"patience"` // how long a harness or a check is waited for
}

func (t Terms) String() string {
	return fmt.Sprintf("autofix: %t, automerge: %t", t.Autofix, t.Automerge)
}

// Settle lays what was asked for one hunt, nil for nothing, over the policy. Without fixes there is nothing to merge.
func Settle(policy *thread.Policy, autofix, automerge *bool, admin bool) (Terms, error) {
	terms := Terms{Quorum: policy.Quorum, Required: policy.RequiredReviewers, Patience: policy.StallAfter}
	var err error
	if terms.Autofix, err = settle("autofix", policy.Autofix, autofix, admin); err != nil {
		return Terms{}, err
	}
	if terms.Automerge, err = settle("automerge", policy.Autofix && policy.Automerge, automerge, admin); err != nil {
		return Terms{}, err
	}
	terms.Automerge = terms.Automerge && terms.Autofix
	return terms, nil
}

func settle(name string, policy bool, asked *bool, admin bool) (bool, error) {
	switch {
	case asked == nil:
		return policy, nil
	case *asked && !policy && !admin:
		return false, thread.Refuse(thread.Forbidden, "the repository's policy has %s off, and only an admin may turn it on for a hunt; leave it out", name)
	}
	return *asked, nil
}

// takers lists, in order, the harnesses whose role and scope fit a step, and that are separate from the authors.
func (c *Case) takers(step Step, authors ...string) []string {
	audience := thread.Audience{Kind: thread.Kind(step), Repo: c.Repo, Authors: authors}
	var slugs []string
	for slug, h := range c.Roster.Harnesses {
		if audience.Includes(h, c.Roster) {
			slugs = append(slugs, slug)
		}
	}
	slices.Sort(slugs)
	return slugs
}

// authors are those whose lineage may not take a step.
func (c *Case) authors(step Step) []string {
	if step == ToValidate {
		return []string{c.Hunt.Hunter}
	}
	return nil
}

// staff parts a step's takers into those whose work others could check, and those whose work would be in vain.
func (c *Case) staff(step Step) (fit, unchecked []string) {
	for _, slug := range c.takers(step, c.authors(step)...) {
		if step == ToHunt && len(c.takers(ToValidate, slug)) == 0 || step == ToFix && !c.reviewable(slug) {
			unchecked = append(unchecked, slug)
		} else {
			fit = append(fit, slug)
		}
	}
	return fit, unchecked
}

func (c *Case) reviewable(fixer string) bool {
	families := c.Roster.Families(c.Repo, []string{fixer})
	missing := func(family string) bool { return !slices.Contains(families, family) }
	return len(families) >= c.Hunt.Terms.Quorum && !slices.ContainsFunc(c.Hunt.Terms.Required, missing)
}

// shortage says why nobody can take a step; "" if somebody can.
func (c *Case) shortage(step Step) string {
	fit, unchecked := c.staff(step)
	switch terms := c.Hunt.Terms; {
	case len(fit) > 0:
		return ""
	case step == ToValidate:
		return fmt.Sprintf("no validator of %s is separate from the hunter, %s", c.Repo, c.Hunt.Hunter)
	case len(unchecked) == 0:
		return fmt.Sprintf("%s has no harness with the %ser role", c.Repo, step)
	case step == ToHunt:
		return fmt.Sprintf("no validator of %s is separate from a hunter", c.Repo)
	case len(terms.Required) > 0:
		return fmt.Sprintf("a fix needs reviewers of %d families, among them %s, that are separate from its fixer", terms.Quorum, strings.Join(terms.Required, ", "))
	default:
		return fmt.Sprintf("a fix needs reviewers of %d families that are separate from its fixer", terms.Quorum)
	}
}

func (c *Case) checkStaff() error {
	lack := c.shortage(ToHunt)
	if lack == "" && c.Hunt.Terms.Autofix {
		lack = c.shortage(ToFix)
	}
	if lack != "" {
		return thread.Refuse(thread.NotEnoughReviewers, "%s; invite what is missing with conclave invite --roles", lack)
	}
	return nil
}
