// Package policy reads a policy from YAML. One table of keys drives the parser, the JSON Schema and the manual.
//
// It is pure. A file is taken whole or not at all: an unknown key, a bad value or settings under which no review could
// pass give an error that names the line.
package policy

import (
	"fmt"

	"github.com/conclave/conclave/thread"
)

// Path is where a repository keeps its policy, on its default branch.
const Path = ".github/conclave.yml"

// Parse lays a policy file over base. A key that is absent or null keeps base's value; a list replaces base's list.
// Base is never changed, and the result may share its lists.
func Parse(base thread.Policy, yaml []byte) (thread.Policy, error) {
	root, err := document(yaml)
	if err != nil {
		return thread.Policy{}, err
	}
	if root == nil {
		return base, nil
	}
	lines, err := policyKeys.read(value{node: root}, &base)
	if err == nil {
		err = checkTogether(&base, lines)
	}
	if err != nil {
		return thread.Policy{}, err
	}
	return base, nil
}

// checkTogether refuses settings that are each valid, but with which some pull request could never pass.
func checkTogether(p *thread.Policy, lines map[string]int) error {
	// One side of a conflict may come from the base, so the line is that of the first key that the file has.
	conflict := func(key, other, format string, args ...any) error {
		line := lines[key]
		if line == 0 {
			line = lines[other]
		}
		return fmt.Errorf("line %d: %s", line, fmt.Sprintf(format, args...))
	}
	needed, by := mostReviewsNeeded(p)
	const tooLow = "%s is %d, but %s needs %d reviews; raise %[1]s"
	switch {
	case p.ReviewCap != 0 && p.ReviewCap < needed:
		return conflict("review_cap", by, tooLow, "review_cap", p.ReviewCap, by, needed)
	case p.MaxTurns < needed:
		return conflict("max_turns", by, tooLow, "max_turns", p.MaxTurns, by, needed)
	case p.Settle >= p.StallAfter:
		return conflict("settle", "stall_after", "settle (%s) must be shorter than stall_after (%s)", p.Settle, p.StallAfter)
	}
	return nil
}

// mostReviewsNeeded is how many reviews the most demanding round takes at least, and the key that demands them.
func mostReviewsNeeded(p *thread.Policy) (needed int, by string) {
	demand := func(n int, key string) {
		if n > needed {
			needed, by = n, key
		}
	}
	demand(p.Quorum, "quorum")
	demand(len(p.RequiredReviewers), "required_reviewers")
	for _, rule := range p.Paths {
		if rule.Quorum != nil {
			demand(*rule.Quorum, "paths")
		}
	}
	for _, rule := range p.Authors {
		demand(rule.Quorum, "authors")
	}
	return needed, by
}
