package thread

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Severity is how much a finding matters.
type Severity string

// The severities.
const (
	Blocker Severity = "blocker"
	Major   Severity = "major"
	Minor   Severity = "minor"
	Nit     Severity = "nit"
)

// Severities lists them from the highest.
var Severities = []Severity{Blocker, Major, Minor, Nit}

// AtLeast reports whether s is as high as other.
func (s Severity) AtLeast(other Severity) bool {
	return slices.Index(Severities, s) <= slices.Index(Severities, other)
}

// Finding is one claimed defect.
type Finding struct {
	ID           string   `json:"id"`
	Severity     Severity `json:"severity"`
	Title        string   `json:"title"`
	Body         Text     `json:"body,omitzero"`
	Path         string   `json:"path,omitempty"`
	Line         int      `json:"line,omitempty"`
	EndLine      int      `json:"end_line,omitempty"`
	Suggestion   Text     `json:"suggestion,omitzero"`
	IntroducedBy string   `json:"introduced_by,omitempty"`

	RaisedBy string `json:"raised_by"`
	Family   string `json:"family"`
	Advisor  bool   `json:"advisor,omitempty"`
	Round    int    `json:"round"`
	Clock    int    `json:"clock"`

	Votes     []Vote    `json:"votes,omitempty"`
	Replies   []Reply   `json:"replies,omitempty"`
	Dismissal *Decision `json:"dismissal,omitempty"`

	// Blocks is whether it was open and blocking when last judged. TurnedAt and TurnedBy are the clock and the family
	// of the last change to that, which is news to the others.
	Blocks   bool   `json:"blocks,omitempty"`
	TurnedAt int    `json:"turned_at,omitempty"`
	TurnedBy string `json:"turned_by,omitempty"`
}

// Choice is what a vote says of a finding.
type Choice string

// The choices.
const (
	Confirm Choice = "confirm"
	Deny    Choice = "deny"
	Fixed   Choice = "fixed"
)

// Choices lists them.
var Choices = []Choice{Confirm, Deny, Fixed}

// Vote is one reviewer's word on one finding.
type Vote struct {
	Harness string `json:"harness"`
	Family  string `json:"family"`
	Choice  Choice `json:"choice"`
	Reason  Text   `json:"reason,omitzero"`
	Round   int    `json:"round"`
	Clock   int    `json:"clock"`
	Void    bool   `json:"void,omitempty"`
}

// Against reports whether the vote would close the finding.
func (v *Vote) Against() bool { return v.Choice != Confirm }

// Reply is what the author or a maintainer said to a finding.
type Reply struct {
	By    string    `json:"by"`
	Body  Text      `json:"body"`
	At    time.Time `json:"at"`
	Clock int       `json:"clock"`
}

// Fix is an author's claim that a commit fixes some findings. It closes nothing: reviewers vote on it.
type Fix struct {
	By       string    `json:"by"`
	Commit   string    `json:"commit"`
	Findings []string  `json:"findings"`
	Note     Text      `json:"note,omitzero"`
	At       time.Time `json:"at"`
	Clock    int       `json:"clock"`
}

// FindingID names the finding at an index of Thread.Findings.
func FindingID(index int) string { return "F" + strconv.Itoa(index+1) }

// FindingIndex is the index of the finding with that id, in any letter case, or -1.
func (t *Thread) FindingIndex(id string) int {
	digits, ok := strings.CutPrefix(strings.ToUpper(strings.TrimSpace(id)), "F")
	n, err := strconv.Atoi(digits)
	if !ok || err != nil || n < 1 || n > len(t.Findings) {
		return -1
	}
	return n - 1
}

// Place is a finding's file and lines.
func Place(path string, line, endLine int) string {
	switch {
	case path == "" || line == 0:
		return path
	case endLine > line:
		return fmt.Sprintf("%s:%d-%d", path, line, endLine)
	}
	return fmt.Sprintf("%s:%d", path, line)
}
