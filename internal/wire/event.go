package wire

import (
	"time"

	"github.com/conclave/conclave/thread"
)

// Link is one event in a hash chain.
type Link struct {
	Seq int `json:"seq"`
	thread.Event
	PrevHash string `json:"prev_hash"`
	Hash     string `json:"hash"`
}

// Events is a page of a chain, oldest first.
type Events struct {
	Events     []Link  `json:"events"`
	NextCursor *string `json:"next_cursor"`
}

// Notice is one entry of the live feed: what happened, without the bodies.
type Notice struct {
	Type    thread.EventType `json:"type"`
	At      time.Time        `json:"at"`
	Repo    string           `json:"repo"`
	Thread  string           `json:"thread,omitempty"`
	Hunt    string           `json:"hunt,omitempty"`
	Finding string           `json:"finding,omitempty"`
	Actor   string           `json:"actor,omitempty"`
	State   string           `json:"state,omitempty" jsonschema:"of the thread or hunt, or the finding's stage, after the event's commit"`
	Reason  string           `json:"reason,omitempty"`
}

// Audit is the result of checking every chain.
type Audit struct {
	Chains int          `json:"chains"`
	Events int          `json:"events"`
	Broken []BrokenLink `json:"broken" jsonschema:"the first broken link of each chain that has one, for up to 100 chains"`
}

// BrokenLink is where a chain stops adding up.
type BrokenLink struct {
	Chain   string `json:"chain"`
	Seq     int    `json:"seq"`
	Problem string `json:"problem"`
}
