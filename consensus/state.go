package consensus

// State is where a thread stands.
type State string

// The states.
const (
	Open             State = "open"
	ChangesRequested State = "changes_requested"
	Escalated        State = "escalated"
	Resolved         State = "resolved"
	Closed           State = "closed"
)

// States lists them.
var States = []State{Open, ChangesRequested, Escalated, Resolved, Closed}

// Reason says why a thread is in its state.
type Reason string

// The reasons.
const (
	Merged      Reason = "merged"
	PullClosed  Reason = "closed"
	Draft       Reason = "draft"
	Unlabeled   Reason = "unlabeled"
	Uninstalled Reason = "uninstalled"

	Override  Reason = "override"
	Consensus Reason = "consensus"
	Manual    Reason = "manual"

	NeedsMaintainer Reason = "needs_maintainer"
	BadPolicy       Reason = "bad_policy"
	RoundCeiling    Reason = "round_ceiling"
	TurnBudget      Reason = "turn_budget"
	ReviewCap       Reason = "review_cap"
	Stalled         Reason = "stalled"

	Objection Reason = "objection"
	Upheld    Reason = "upheld"
	Contested Reason = "contested"

	Waiting  Reason = "waiting"
	InReview Reason = "in_review"
)

// State is the state that a reason belongs to.
func (r Reason) State() State {
	switch r {
	case Merged, PullClosed, Draft, Unlabeled, Uninstalled:
		return Closed
	case Override, Consensus, Manual:
		return Resolved
	case NeedsMaintainer, BadPolicy, RoundCeiling, TurnBudget, ReviewCap, Stalled:
		return Escalated
	case Objection, Upheld, Contested:
		return ChangesRequested
	default:
		return Open
	}
}
