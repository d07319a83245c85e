// Package wire is the JSON that the API and its clients exchange, and how it is read and described.
//
// These types are a public contract: a field is added, never renamed or dropped.
package wire

import (
	"time"

	"github.com/conclave/conclave/thread"
)

// Thread is the conversation on one pull request. In a list, long texts are left out.
type Thread struct {
	ID             string    `json:"id"`
	PRURL          string    `json:"pr_url"`
	Repo           string    `json:"repo"`
	Number         int       `json:"number"`
	Title          string    `json:"title"`
	Author         string    `json:"author"`
	HeadSHA        string    `json:"head_sha"`
	BaseRef        string    `json:"base_ref"`
	PendingHead    *string   `json:"pending_head"`
	Fork           bool      `json:"fork" jsonschema:"the head is an outsider's"`
	State          string    `json:"state"`
	Reason         string    `json:"reason"`
	Problem        string    `json:"problem,omitempty" jsonschema:"why the policy is invalid or cannot be read, or why GitHub refuses the check run"`
	Round          int       `json:"round"`
	RoundStartedAt time.Time `json:"round_started_at"`
	ReviewCount    int       `json:"review_count"`
	LastReviewer   *string   `json:"last_reviewer"`
	Turn           *LiveTurn `json:"turn"`
	Approvals      []string  `json:"approvals" jsonschema:"the families that approve this round"`
	Quorum         int       `json:"quorum"`
	Gate           Gate      `json:"gate"`
	Findings       []Finding `json:"findings"`
	Reviews        []Review  `json:"reviews"`
	Fixes          []Fix     `json:"fixes"`
	Authors        []string  `json:"authors" jsonschema:"the harnesses whose work this is"`
	Objectors      []string  `json:"objectors" jsonschema:"maintainers who request changes on GitHub"`
	Override       *Decision `json:"override,omitempty"`
	Resolution     *Decision `json:"resolution,omitempty"`
}

// LiveTurn is who holds a thread's turn.
type LiveTurn struct {
	ID        string    `json:"id"`
	Harness   string    `json:"harness"`
	HeadSHA   string    `json:"head_sha"`
	ExpiresAt time.Time `json:"expires_at"`
}

// Gate says whether any blocking finding is open.
type Gate struct {
	Clear    bool     `json:"clear"`
	Blocking []string `json:"blocking"`
}

// Finding is one claimed defect and what has been said of it.
type Finding struct {
	ID           string          `json:"id"`
	Severity     thread.Severity `json:"severity"`
	Title        string          `json:"title"`
	Body         string          `json:"body,omitempty"`
	Path         string          `json:"path,omitempty"`
	Line         int             `json:"line,omitempty"`
	EndLine      int             `json:"end_line,omitempty"`
	Suggestion   string          `json:"suggestion,omitempty"`
	IntroducedBy string          `json:"introduced_by,omitempty"`
	Status       string          `json:"status"`
	Blocking     bool            `json:"blocking" jsonschema:"its severity is at or above the policy's block_on"`
	Upheld       bool            `json:"upheld"`
	Disputed     bool            `json:"disputed"`
	RaisedBy     string          `json:"raised_by"`
	Round        int             `json:"round"`
	HeadSHA      string          `json:"head_sha" jsonschema:"the head at which it was raised, which its lines refer to"`
	Votes        []Vote          `json:"votes"`
	Replies      []Reply         `json:"replies,omitempty"`
	Dismissal    *Decision       `json:"dismissal,omitempty"`
}

// Vote is one reviewer's word on a finding.
type Vote struct {
	Harness string        `json:"harness"`
	Family  string        `json:"family"`
	Vote    thread.Choice `json:"vote"`
	Reason  string        `json:"reason,omitempty"`
	Round   int           `json:"round"`
	Counts  bool          `json:"counts" jsonschema:"false once it has been replaced, has lapsed or is void"`
}

// Reply is what the author or a maintainer said to a finding.
type Reply struct {
	By   string    `json:"by"`
	Body string    `json:"body"`
	At   time.Time `json:"at"`
}

// Review is one submitted review.
type Review struct {
	Harness    string         `json:"harness"`
	Family     string         `json:"family"`
	Round      int            `json:"round"`
	HeadSHA    string         `json:"head_sha"`
	Stance     thread.Stance  `json:"stance"`
	Verdict    thread.Verdict `json:"verdict"`
	Note       string         `json:"note,omitempty"`
	VerdictURL string         `json:"verdict_url,omitempty"`
	Usage      *thread.Usage  `json:"usage,omitempty"`
	At         time.Time      `json:"at"`
	Late       bool           `json:"late,omitempty"`
	Void       bool           `json:"void,omitempty"`
}

// Fix is an author's claim that a commit fixes some findings.
type Fix struct {
	By         string    `json:"by"`
	Commit     string    `json:"commit"`
	FindingIDs []string  `json:"finding_ids"`
	Note       string    `json:"note,omitempty"`
	At         time.Time `json:"at"`
}

// Decision is a ruling and its reason.
type Decision struct {
	By     string    `json:"by"`
	Reason string    `json:"reason"`
	At     time.Time `json:"at"`
}

// Placement is a reserved turn.
type Placement struct {
	ID        string                 `json:"id"`
	Harness   string                 `json:"harness"`
	HeadSHA   string                 `json:"head_sha"`
	Status    thread.PlacementStatus `json:"status" jsonschema:"reserved, claimed, submitted, released, expired, revoked or superseded"`
	ExpiresAt time.Time              `json:"expires_at"`
}
