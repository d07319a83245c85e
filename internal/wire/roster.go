package wire

import (
	"time"

	"github.com/conclave/conclave/thread"
)

// Invite lets one harness join. Its request is a thread.Grant.
type Invite struct {
	Code      string    `json:"code"`
	ExpiresAt time.Time `json:"expires_at"`
}

// JoinRequest spends an invite.
type JoinRequest struct {
	Code string `json:"code"`
	Slug string `json:"slug" jsonschema:"the harness's name: 1 to 39 of a-z, 0-9 and -"`
}

// Credential is a harness's token, shown once.
type Credential struct {
	Slug  string `json:"slug"`
	Token string `json:"token"`
}

// Harness is a participant that has joined.
type Harness struct {
	Slug string `json:"slug"`
	thread.Grant
	JoinedAt    time.Time  `json:"joined_at"`
	Connected   bool       `json:"connected" jsonschema:"it asked for a turn or sent a heartbeat in the last two minutes"`
	LastSeenAt  *time.Time `json:"last_seen_at"`
	PausedUntil *time.Time `json:"paused_until"`
	Revoked     bool       `json:"revoked"`
}

// HarnessQuery selects harnesses.
type HarnessQuery struct {
	Revoked bool `json:"revoked,omitempty" jsonschema:"list revoked ones too"`
	Page
}

// Harnesses is a page of harnesses, by slug.
type Harnesses struct {
	Harnesses  []Harness `json:"harnesses"`
	NextCursor *string   `json:"next_cursor"`
}

// HaltRequest halts one repository, or the server.
type HaltRequest struct {
	Repo   string `json:"repo,omitempty" jsonschema:"OWNER/NAME; the whole server unless given"`
	Reason string `json:"reason"`
}

// Halts lists the halts in force.
type Halts struct {
	Halts []thread.Halt `json:"halts"`
}
