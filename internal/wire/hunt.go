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
	ID        string         `json:"id"`
	Repo      string         `json:"repo"`
	Prompt    string         `json:"prompt"`
	HeadSHA   string         `json:"head_sha"`
	Autofix   bool           `json:"autofix"`
	Automerge bool           `json:"automerge"`
	State     string         `json:"state" jsonschema:"hunting, working, done or error"`
	Reason    string         `json:"reason,omitempty"`
	StartedBy string         `json:"started_by"`
	StartedAt time.Time      `json:"started_at"`
	Stages    map[string]int `json:"stages" jsonschema:"how many findings are at each stage"`
}

// HuntFinding is a hunted finding with its ledger.
type HuntFinding struct {
	ID   string `json:"id"`
	Hunt string `json:"hunt"`
	Repo string `json:"repo"`
	thread.HuntedFinding
	Stage  string       `json:"stage"`
	Ledger []LedgerLine `json:"ledger"`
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
	Repo  string `json:"repo,omitempty" jsonschema:"OWNER/NAME"`
	Stage string `json:"stage,omitempty"`
	Page
}

// HuntFindings is a page of hunted findings.
type HuntFindings struct {
	Findings   []*HuntFinding `json:"findings"`
	NextCursor *string        `json:"next_cursor"`
}
