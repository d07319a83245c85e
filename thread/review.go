package thread

import (
	"cmp"
	"time"
)

// Stance is how a review relates to the ones before it.
type Stance string

// The stances. Only StanceConfirm has an effect: it confirms the open blocking findings left without a vote.
const (
	StanceConfirm     Stance = "confirm"
	StanceDeny        Stance = "deny"
	StanceIndependent Stance = "independent"
)

// Stances lists them.
var Stances = []Stance{StanceConfirm, StanceDeny, StanceIndependent}

// Verdict is a review's conclusion.
type Verdict string

// The verdicts. Comment is the advisor's.
const (
	Approve        Verdict = "approve"
	RequestChanges Verdict = "request_changes"
	Comment        Verdict = "comment"
)

// Verdicts lists them.
var Verdicts = []Verdict{Approve, RequestChanges, Comment}

// Review is what a review turn submitted. Its findings and votes are kept on the thread's findings, under its Clock.
type Review struct {
	Harness    string    `json:"harness"`
	Family     string    `json:"family"`
	Round      int       `json:"round"`
	Stance     Stance    `json:"stance"`
	Verdict    Verdict   `json:"verdict"`
	Note       Text      `json:"note,omitzero"`
	VerdictURL string    `json:"verdict_url,omitempty"`
	Usage      *Usage    `json:"usage,omitempty"`
	ClaimedAt  time.Time `json:"claimed_at"`
	At         time.Time `json:"at"`
	Seen       int       `json:"seen"` // the thread's clock at the claim: anything later is news
	Clock      int       `json:"clock"`
	Grounds    []int     `json:"grounds,omitempty"` // the blocking findings that it raised or confirmed, by index
	Late       bool      `json:"late,omitempty"`    // its round had ended
	Void       bool      `json:"void,omitempty"`    // its harness was revoked, or turned out to be an author
}

// Voiced reports whether the review counts toward its round.
func (r *Review) Voiced() bool { return r.Verdict != Comment && !r.Late }

// Advice lists the advisors' reviews of the current round.
func (t *Thread) Advice() []*Review {
	var advice []*Review
	for i := range t.Reviews {
		if r := &t.Reviews[i]; r.Round == t.Round() && r.Verdict == Comment {
			advice = append(advice, r)
		}
	}
	return advice
}

// Usage is what a turn cost, as its harness reports it.
type Usage struct {
	Model        string  `json:"model,omitempty"`
	InputTokens  int64   `json:"input_tokens,omitempty"`
	OutputTokens int64   `json:"output_tokens,omitempty"`
	CostUSD      float64 `json:"cost_usd,omitempty"`
}

// Add counts more usage in. The model is the last that was named.
func (u *Usage) Add(more Usage) {
	u.Model = cmp.Or(more.Model, u.Model)
	u.InputTokens += more.InputTokens
	u.OutputTokens += more.OutputTokens
	u.CostUSD += more.CostUSD
}

// Check refuses figures that cannot be true. No usage is fine.
func (u *Usage) Check() error {
	if u == nil {
		return nil
	}
	if u.InputTokens < 0 || u.OutputTokens < 0 || u.CostUSD < 0 || u.CostUSD > 1e6 {
		return Invalidf("usage", "has a figure that is negative or past all reason")
	}
	return CheckText("usage.model", u.Model, MaxTitle)
}
