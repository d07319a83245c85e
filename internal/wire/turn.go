package wire

import (
	"encoding/json"
	"time"

	"github.com/conclave/conclave/thread"
)

// The limits on a request's body, and on a turn.
const (
	MaxRequestBytes = 1 << 20
	MaxFixBytes     = 8 << 20
	MaxTurnBytes    = 256 << 10
	MaxWaitSeconds  = 60
)

// Turn is a lease on one piece of work, with all that is needed to do it.
type Turn struct {
	ID               string                `json:"id"`
	Kind             thread.Kind           `json:"kind"`
	Repo             string                `json:"repo"`
	HeadSHA          string                `json:"head_sha"`
	BaseSHA          string                `json:"base_sha,omitempty" jsonschema:"of a review: the merge base"`
	LastReviewedSHA  *string               `json:"last_reviewed_sha" jsonschema:"the head that the holder's family last reviewed"`
	Fork             bool                  `json:"fork" jsonschema:"the head is an outsider's"`
	Advisor          bool                  `json:"advisor,omitempty" jsonschema:"the holder only raises findings"`
	LeaseSeconds     int                   `json:"lease_seconds" jsonschema:"how long the lease lasts from a heartbeat"`
	ExpiresAt        time.Time             `json:"expires_at"`
	Budget           Budget                `json:"budget"`
	Thread           *Thread               `json:"thread,omitempty"`
	Finding          *thread.HuntedFinding `json:"finding,omitempty" jsonschema:"what to validate or fix, or what this pull request fixes"`
	Prompt           string                `json:"prompt"`
	SubmissionSchema json.RawMessage       `json:"submission_schema"`
	Truncated        bool                  `json:"truncated" jsonschema:"old votes or bodies were left out; the thread has them all"`
}

// NewTurn fills in what every kind of turn has.
func NewTurn(t *thread.Turn, repo string) *Turn {
	return &Turn{
		ID: t.ID, Kind: t.Kind, Repo: repo, HeadSHA: t.HeadSHA, BaseSHA: t.BaseSHA, Advisor: t.Advisor,
		LeaseSeconds: int(t.Lease / time.Second), ExpiresAt: t.ExpiresAt,
		Budget: Budget{Deadline: t.Deadline, MaxSteps: t.MaxSteps}, SubmissionSchema: SubmissionSchema(t.Kind),
	}
}

// Budget is what a turn may spend.
type Budget struct {
	Deadline time.Time `json:"deadline"`
	MaxSteps int       `json:"max_steps"`
}

// ClaimRequest asks for a turn on one thread.
type ClaimRequest struct {
	LeaseSeconds int `json:"lease_seconds,omitempty" jsonschema:"a shorter lease than the server's"`
}

// NextRequest asks for any turn.
type NextRequest struct {
	WaitSeconds int           `json:"wait_seconds,omitempty" jsonschema:"0 to 60"`
	Kinds       []thread.Kind `json:"kinds,omitempty" jsonschema:"review, unless given"`
	Forks       bool          `json:"forks,omitempty" jsonschema:"also take turns on outsiders' code"`
	ClaimRequest
}

// Heartbeat is a renewed lease.
type Heartbeat struct {
	ExpiresAt  time.Time `json:"expires_at"`
	Superseded bool      `json:"superseded" jsonschema:"the work is no longer wanted: release the turn"`
}

// ReleaseRequest gives a turn back.
type ReleaseRequest struct {
	Reason            string `json:"reason"`
	RetryAfterSeconds int    `json:"retry_after_seconds,omitempty" jsonschema:"for a spent quota: pauses the harness everywhere, and is no failure"`
}

// Submitted is the answer to a submission: the thread of a review, the hunt of any other turn.
type Submitted struct {
	Thread *Thread `json:"thread,omitempty"`
	Hunt   *Hunt   `json:"hunt,omitempty"`
}

// Problem is a refusal, as application/problem+json.
type Problem struct {
	Title  string      `json:"title"`
	Status int         `json:"status"`
	Code   thread.Code `json:"code"`
	Detail string      `json:"detail"`
}
