package thread

import "time"

// PlacementStatus is what became of a placement. Once its turn has ended, it is that turn's Outcome.
type PlacementStatus string

// The statuses before a turn's outcome.
const (
	PlacementReserved   PlacementStatus = "reserved"
	PlacementClaimed    PlacementStatus = "claimed"
	PlacementSuperseded PlacementStatus = "superseded"
)

// Placement reserves a thread's next turn for one harness.
type Placement struct {
	ID        string          `json:"id"`
	By        string          `json:"by"`
	Key       string          `json:"key"`
	Harness   string          `json:"harness"`
	Budget    Budget          `json:"budget,omitzero"`
	HeadSHA   string          `json:"head_sha"`
	ExpiresAt time.Time       `json:"expires_at"`
	Status    PlacementStatus `json:"status"`
}

// PlacementIn is the latest placement if it has that status, else nil. Only the latest can be under way.
func (t *Thread) PlacementIn(status PlacementStatus) *Placement {
	if n := len(t.Placements); n > 0 && t.Placements[n-1].Status == status {
		return &t.Placements[n-1]
	}
	return nil
}
