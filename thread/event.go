package thread

import "time"

// EventType says what happened. The part before the dot is what it happened to.
type EventType string

// The events of a thread. A turn's end is "turn." and its Outcome.
const (
	PullChanged      EventType = "pull.changed"
	RoundStarted     EventType = "round.started"
	RoundOverridden  EventType = "round.overridden"
	RoundResolved    EventType = "round.resolved"
	RoundCarried     EventType = "round.carried"
	RoundObstructed  EventType = "round.obstructed"
	PolicyApplied    EventType = "policy.applied"
	TurnClaimed      EventType = "turn.claimed"
	TurnPlaced       EventType = "turn.placed"
	PlacementExpired EventType = "placement.expired"
	FindingDismissed EventType = "finding.dismissed"
	FindingReplied   EventType = "finding.replied"
	FixRecorded      EventType = "fix.recorded"
	AuthorAdded      EventType = "author.added"
	ReviewsVoided    EventType = "reviews.voided"
	ObjectorsChanged EventType = "objectors.changed"
	CeilingReached   EventType = "ceiling.reached"
	StateChanged     EventType = "state.changed"
)

// TurnEnded is the event of a turn's end.
func TurnEnded(outcome Outcome) EventType { return EventType("turn." + outcome) }

// Event is one entry of the record, with whole bodies.
type Event struct {
	Type       EventType   `json:"type"`
	At         time.Time   `json:"at"`
	Actor      string      `json:"actor,omitempty"`
	Round      int         `json:"round,omitempty"`
	HeadSHA    string      `json:"head_sha,omitempty"`
	Turn       string      `json:"turn,omitempty"`
	Harness    string      `json:"harness,omitempty"`
	Findings   []string    `json:"findings,omitempty"`
	Detail     string      `json:"detail,omitempty"`
	Submission *Submission `json:"submission,omitempty"`
}

// Record notes an event, in the current round unless it names another.
func (t *Thread) Record(e Event, now time.Time) {
	e.At = now
	if e.Round == 0 {
		e.Round = t.Round()
	}
	if e.HeadSHA == "" {
		e.HeadSHA = t.RoundAt(e.Round).HeadSHA
	}
	t.Events = append(t.Events, e)
}
