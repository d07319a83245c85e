package thread

import (
	"slices"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"
)

// The values of the policy's enumerations.
const (
	TriggerAll      = "all"
	TriggerLabel    = "label"
	ForksMaintainer = "maintainer"
	ForksAll        = "all"
	CeilingAgents   = "agents"
	CeilingAll      = "all"
	CeilingOff      = "off"
)

// Policy is how a repository wants its pull requests reviewed. Package policy reads it from YAML.
type Policy struct {
	Quorum            int
	ReviewCap         int // 0 leaves it to the quorum
	MaxTurns          int
	StallAfter        time.Duration
	Settle            time.Duration
	BlockOn           Severity
	Trigger           string
	Label             string
	Drafts            bool
	Forks             string
	RequiredReviewers []string
	Instructions      string
	Paths             []PathRule
	Authors           []AuthorRule
	RoundCeiling      string
	CarryOver         bool
	SelfDismiss       bool
	Comments          bool
	Progress          bool
	Autofix           bool
	Automerge         bool
}

// PathRule applies to the changed files that match any of its globs.
type PathRule struct {
	Match        []string
	Quorum       *int // nil leaves the quorum alone
	Instructions string
}

// AuthorRule replaces the quorum while one login has made every push.
type AuthorRule struct {
	Login  string
	Quorum int
}

const minDefaultCap = 5

// DefaultPolicy holds where nothing else is said.
func DefaultPolicy() Policy {
	return Policy{
		Quorum: 2, MaxTurns: 40, StallAfter: 6 * time.Hour, BlockOn: Major,
		Trigger: TriggerAll, Label: "Agent Review Requested", Forks: ForksMaintainer, RoundCeiling: CeilingAgents,
		SelfDismiss: true, Comments: true, Progress: true,
	}
}

// Terms is the policy as it applies to one round.
type Terms struct {
	// Read is false from the start of a round until the policy and the facts that it needs have been read. The other
	// fields are then the last round's, or zero, and the round is neither offered nor judged.
	Read    bool   `json:"read,omitempty"`
	Source  string `json:"source,omitempty"`  // identifies the policy that they came from
	Problem string `json:"problem,omitempty"` // why the repository's policy file is invalid

	Quorum       int           `json:"quorum"`
	ReviewCap    int           `json:"review_cap"`
	MaxTurns     int           `json:"max_turns"`
	StallAfter   time.Duration `json:"stall_after"`
	Settle       time.Duration `json:"settle,omitempty"`
	BlockOn      Severity      `json:"block_on"`
	Label        string        `json:"label,omitempty"` // if set, only a pull request with this label is reviewed
	Drafts       bool          `json:"drafts,omitempty"`
	Required     []string      `json:"required,omitempty"`
	Instructions Text          `json:"instructions,omitzero"`
	RoundCeiling string        `json:"round_ceiling"`
	SelfDismiss  bool          `json:"self_dismiss,omitempty"`
	Comments     bool          `json:"comments,omitempty"`
	Progress     bool          `json:"progress,omitempty"`

	Outsider       bool `json:"outsider,omitempty"`
	NeedsAdmission bool `json:"needs_admission,omitempty"`
}

// RequiredBeyond lists the required families that are not among these.
func (t *Terms) RequiredBeyond(families []string) []string {
	return slices.DeleteFunc(slices.Clone(t.Required), func(family string) bool { return slices.Contains(families, family) })
}

// Change is what the policy needs to know of a round.
type Change struct {
	Files      []string // with both names of a renamed file; read only if the policy has path rules
	FilesCut   bool     // there are more than GitHub would list
	SolePusher string
	Outsider   bool // the code on a fork comes from somebody without write access
	Vouched    bool // but somebody with it has pushed this head
}

// Terms applies the policy to a change.
func (p *Policy) Terms(c Change) Terms {
	quorum, instructions := p.pathTerms(c, p.baseQuorum(c.SolePusher))
	terms := Terms{
		Read: true, Quorum: quorum, ReviewCap: p.ReviewCap, MaxTurns: p.MaxTurns, StallAfter: p.StallAfter,
		Settle: p.Settle, BlockOn: p.BlockOn, Drafts: p.Drafts, Instructions: Prose(instructions),
		RoundCeiling: p.RoundCeiling, SelfDismiss: p.SelfDismiss, Comments: p.Comments, Progress: p.Progress,
		Outsider: c.Outsider, NeedsAdmission: c.Outsider && !c.Vouched && p.Forks != ForksAll,
	}
	if terms.ReviewCap == 0 {
		terms.ReviewCap = max(minDefaultCap, 2*quorum+1, len(p.RequiredReviewers))
	}
	if p.Trigger == TriggerLabel {
		terms.Label = p.Label
	}
	if quorum > 0 {
		terms.Required = p.RequiredReviewers
	}
	return terms
}

func (p *Policy) baseQuorum(solePusher string) int {
	for _, rule := range p.Authors {
		if solePusher != "" && strings.EqualFold(rule.Login, solePusher) {
			return rule.Quorum
		}
	}
	return p.Quorum
}

// pathTerms is the highest quorum over the files, and the instructions of every rule that applies. Files that
// GitHub left out could match any rule, or none.
func (p *Policy) pathTerms(c Change, base int) (int, string) {
	quorum, instructions := 0, []string{p.Instructions}
	governed := make([]bool, len(c.Files))
	for _, rule := range p.Paths {
		applies := c.FilesCut
		for i, file := range c.Files {
			if slices.ContainsFunc(rule.Match, func(glob string) bool { return doublestar.MatchUnvalidated(glob, file) }) {
				applies = true
				governed[i] = governed[i] || rule.Quorum != nil
			}
		}
		if applies && rule.Quorum != nil {
			quorum = max(quorum, *rule.Quorum)
		}
		if applies && rule.Instructions != "" {
			instructions = append(instructions, rule.Instructions)
		}
	}
	if c.FilesCut || len(c.Files) == 0 || slices.Contains(governed, false) {
		quorum = max(quorum, base)
	}
	return quorum, strings.TrimSpace(strings.Join(instructions, "\n\n"))
}
