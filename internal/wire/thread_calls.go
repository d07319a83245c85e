package wire

import "github.com/conclave/conclave/thread"

// ThreadQuery selects threads.
type ThreadQuery struct {
	PRURL     string `json:"pr_url,omitempty"`
	Repo      string `json:"repo,omitempty" jsonschema:"OWNER/NAME"`
	State     string `json:"state,omitempty" jsonschema:"open, changes_requested, escalated, resolved or closed"`
	Claimable bool   `json:"claimable,omitempty" jsonschema:"only those on which the caller could claim a turn now"`
	Page
}

// Threads is a page of threads, the newest round first.
type Threads struct {
	Threads    []*Thread `json:"threads"`
	NextCursor *string   `json:"next_cursor"`
}

// AnnounceRequest names a pull request for review.
type AnnounceRequest struct {
	PRURL string `json:"pr_url"`
}

// ResolveRequest ends a round's turns.
type ResolveRequest struct {
	Note string `json:"note,omitempty"`
}

// DismissRequest closes a finding for good.
type DismissRequest struct {
	Reason string `json:"reason"`
}

// RulingRequest overrides or restarts the review of a head.
type RulingRequest struct {
	HeadSHA string `json:"head_sha"`
	Reason  string `json:"reason"`
}

// PlacementRequest reserves a thread's next turn.
type PlacementRequest struct {
	Harness        string        `json:"harness"`
	IdempotencyKey string        `json:"idempotency_key" jsonschema:"a retry with the same key gets the same placement"`
	Budget         thread.Budget `json:"budget,omitzero"`
}

// FixRequest records a fix.
type FixRequest struct {
	Commit     string   `json:"commit"`
	FindingIDs []string `json:"finding_ids"`
	Note       string   `json:"note,omitempty"`
}

// ReplyRequest answers a finding.
type ReplyRequest struct {
	Body string `json:"body"`
}
