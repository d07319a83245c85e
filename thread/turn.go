package thread

import (
	"slices"
	"time"
)

// Kind is the work that a turn is for.
type Kind string

// The kinds of turn.
const (
	KindReview   Kind = "review"
	KindHunt     Kind = "hunt"
	KindValidate Kind = "validate"
	KindFix      Kind = "fix"
)

// Kinds lists them.
var Kinds = []Kind{KindReview, KindHunt, KindValidate, KindFix}

// Turn is a lease on one piece of work. The lock in the store decides when it ends: ExpiresAt is as of the last
// look, since a heartbeat moves only the lock.
type Turn struct {
	ID        string        `json:"id"`
	Kind      Kind          `json:"kind"`
	Harness   string        `json:"harness"`
	Family    string        `json:"family"`
	Advisor   bool          `json:"advisor,omitempty"`
	Round     int           `json:"round,omitempty"`
	Seen      int           `json:"seen,omitempty"`
	HeadSHA   string        `json:"head_sha"`
	BaseSHA   string        `json:"base_sha,omitempty"`
	Lease     time.Duration `json:"lease"`
	ClaimedAt time.Time     `json:"claimed_at"`
	ExpiresAt time.Time     `json:"expires_at"`
	Deadline  time.Time     `json:"deadline"`
	MaxSteps  int           `json:"max_steps"`
}

// Budget bounds a turn. A zero field takes the server's default.
type Budget struct {
	WallSeconds int `json:"wall_seconds,omitempty" jsonschema:"how long the turn may last, heartbeats included"`
	MaxSteps    int `json:"max_steps,omitempty" jsonschema:"how many steps the agent may take"`
}

// Narrow shortens the turn to a budget.
func (t *Turn) Narrow(b Budget) {
	if wall := time.Duration(b.WallSeconds) * time.Second; wall > 0 && wall < t.Deadline.Sub(t.ClaimedAt) {
		t.Deadline = t.ClaimedAt.Add(wall)
		t.Lease = min(t.Lease, wall)
		t.ExpiresAt = t.ClaimedAt.Add(t.Lease)
	}
	if b.MaxSteps > 0 {
		t.MaxSteps = b.MaxSteps
	}
}

// Outcome is how a turn ended.
type Outcome string

// The outcomes.
const (
	Submitted Outcome = "submitted"
	Released  Outcome = "released"
	Expired   Outcome = "expired"
	Revoked   Outcome = "revoked"
)

// Turns is the turn-taking on one piece of work.
type Turns struct {
	Live     *Turn     `json:"live,omitempty"`
	Spent    int       `json:"spent,omitempty"` // ended since the count was last reset
	Failures []Failure `json:"failures,omitempty"`
}

// Failure counts the turns that one harness has failed.
type Failure struct {
	Harness string    `json:"harness"`
	Count   int       `json:"count"`
	At      time.Time `json:"at"`
	Reason  string    `json:"reason,omitempty"`
}

var backOffs = []time.Duration{0, time.Minute, 5 * time.Minute, 30 * time.Minute, 2 * time.Hour}

// Final reports whether the harness has failed too often to be offered this work again.
func (f Failure) Final() bool { return f.Count > len(backOffs) }

// Until is when the wait ends, for a failure that is not final.
func (f Failure) Until() time.Time { return f.At.Add(backOffs[min(f.Count, len(backOffs))-1]) }

// End ends the live turn. A failed one makes its harness wait.
func (ts *Turns) End(failed bool, reason string, at time.Time) {
	harness := ts.Live.Harness
	ts.Live = nil
	ts.Spent++
	if !failed {
		return
	}
	i := slices.IndexFunc(ts.Failures, func(f Failure) bool { return f.Harness == harness })
	if i < 0 {
		i, ts.Failures = len(ts.Failures), append(ts.Failures, Failure{})
	}
	ts.Failures[i] = Failure{Harness: harness, Count: ts.Failures[i].Count + 1, At: at, Reason: Clip(reason, MaxTitle)}
}

// Lapsed reports how and when the live turn ended without its holder's doing; "" if it has not.
func (ts *Turns) Lapsed(roster *Roster, now time.Time) (Outcome, time.Time) {
	switch turn := ts.Live; {
	case turn == nil:
	case roster.IsRevoked(turn.Harness):
		return Revoked, now
	case !now.Before(turn.ExpiresAt):
		return Expired, turn.ExpiresAt
	}
	return "", now
}

// BackingOff lists the harnesses that must still wait.
func (ts *Turns) BackingOff(now time.Time) []string {
	var waiting []string
	for _, f := range ts.Failures {
		if f.Final() || now.Before(f.Until()) {
			waiting = append(waiting, f.Harness)
		}
	}
	return waiting
}

// Deadlines lists when the live turn and each wait end.
func (ts *Turns) Deadlines() []time.Time {
	var times []time.Time
	if ts.Live != nil {
		times = append(times, ts.Live.ExpiresAt)
	}
	for _, f := range ts.Failures {
		if !f.Final() {
			times = append(times, f.Until())
		}
	}
	return times
}

// Soonest is the first of the times that lies after now, or the zero time.
func Soonest(now time.Time, times ...time.Time) time.Time {
	var soonest time.Time
	for _, at := range times {
		if at.After(now) && (soonest.IsZero() || at.Before(soonest)) {
			soonest = at
		}
	}
	return soonest
}
