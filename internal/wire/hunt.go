package wire

import (
	"time"

	"github.com/conclave/conclave/thread"
)

// HuntRequest starts a hunt. A setting that is left out takes the policy's value.
type HuntRequest struct {
	Repo      string `json:"repo" jsonschema:"OWNER/NAME"`
	Prompt    string `json:"prompt" jsonschema:"what to look for"`
	Autofix   *bool  `json:"autofix,omitempty"`
	Automerge *bool  `json:"automerge,omitempty"`
}

// Hunt is one search of a repository for defects.
type Hunt struct {
	ID         string         `json:"id"`
	Repo       string         `json:"repo"`
	Prompt     string         `json:"prompt"`
	HeadSHA    string         `json:"head_sha"`
	Autofix    bool           `json:"autofix"`
	Automerge  bool           `json:"automerge"`
	State      string         `json:"state" jsonschema:"hunting, working, done or error"`
	Reason     string         `json:"reason,omitempty" jsonschema:"why it is an error"`
	WaitingFor string         `json:"waiting_for,omitempty"`
	StartedBy  string         `json:"started_by"`
	StartedAt  time.Time      `json:"started_at"`
	Stages     map[string]int `json:"stages" jsonschema:"how many findings are at each stage"`
}

// HuntQuery selects hunts.
type HuntQuery struct {
	Repo string `json:"repo,omitempty" jsonschema:"OWNER/NAME"`
	Page
}

// Hunts is a page of hunts.
type Hunts struct {
	Hunts      []*Hunt `json:"hunts"`
	NextCursor *string `json:"next_cursor"`
}

// HuntFinding is a hunted finding with its ledger.
type HuntFinding struct {
	ID   string `json:"id"`
	Hunt string `json:"hunt"`
	Repo string `json:"repo"`
	thread.HuntedFinding
	Security   bool         `json:"security,omitempty"`
	Withheld   bool         `json:"withheld,omitempty" jsonschema:"its texts are left out, since it may be a security fault that is not public"`
	Stage      string       `json:"stage"`
	WaitingFor string       `json:"waiting_for,omitempty" jsonschema:"left out once it has ended, or the next move is a person's"`
	Attention  bool         `json:"attention" jsonschema:"it is an error, is held, or has a fix that failed or could not be merged, and no admin has dismissed that"`
	IssueURL   string       `json:"issue_url,omitempty"`
	PRURL      string       `json:"pr_url,omitempty"`
	Thread     string       `json:"thread,omitempty" jsonschema:"the id of its fix's thread"`
	Ledger     []LedgerLine `json:"ledger"`
}

// LedgerLine is one step of a hunted finding.
type LedgerLine struct {
	Stage  string    `json:"stage"`
	At     time.Time `json:"at"`
	By     string    `json:"by"`
	Reason string    `json:"reason,omitempty"`
	URL    string    `json:"url,omitempty"`
}

// FindingQuery selects hunted findings.
type FindingQuery struct {
	Repo      string `json:"repo,omitempty" jsonschema:"OWNER/NAME"`
	Stage     string `json:"stage,omitempty" jsonschema:"found, validated, rejected, filed, duplicate, capped, held, fix, review, merged or error"`
	Attention bool   `json:"attention,omitempty" jsonschema:"only errors, held findings, and fixes that failed or could not be merged"`
	Page
}

// HuntFindings is a page of hunted findings.
type HuntFindings struct {
	Findings   []*HuntFinding `json:"findings"`
	NextCursor *string        `json:"next_cursor"`
}
