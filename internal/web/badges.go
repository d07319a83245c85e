package web

import (
	"github.com/conclave/conclave/consensus"
	"github.com/conclave/conclave/gate"
	"github.com/conclave/conclave/internal/hunt"
	"github.com/conclave/conclave/thread"
)

// badge tells a state by a word and a shape as well as by colour.
type badge struct{ Tone, Icon, Label string }

var stateBadges = map[consensus.State]badge{
	consensus.Escalated:        {"warn", "alert", "Needs a maintainer"},
	consensus.ChangesRequested: {"bad", "cross", "Changes requested"},
	consensus.Open:             {"busy", "clock", "In review"},
	consensus.Resolved:         {"good", "check", "Resolved"},
	consensus.Closed:           {"quiet", "minus", "Closed"},
}

// reasonBadges say more than the state's.
var reasonBadges = map[consensus.Reason]badge{
	consensus.Consensus: {"good", "check", "Approved"},
	consensus.Override:  {"good", "person", "Overridden"},
	consensus.Manual:    {"warn", "minus", "Ended"},
	consensus.Merged:    {"merged", "merge", "Merged"},
}

func threadBadge(reason consensus.Reason) badge {
	if b, ok := reasonBadges[reason]; ok {
		return b
	}
	return stateBadges[reason.State()]
}

func findingBadge(f *gate.Standing) badge {
	if f.Holds() {
		return badge{"bad", "alert", "Blocking"}
	}
	return map[gate.Status]badge{
		gate.Open:      {"warn", "dot", "Open"},
		gate.Fixed:     {"good", "check", "Fixed"},
		gate.Refuted:   {"quiet", "cross", "Refuted"},
		gate.Withdrawn: {"quiet", "minus", "Withdrawn"},
		gate.Dismissed: {"quiet", "person", "Dismissed"},
	}[f.Status]
}

var voteBadges = map[thread.Choice]badge{
	thread.Confirm: {"bad", "alert", "Confirms"},
	thread.Deny:    {"busy", "cross", "Denies"},
	thread.Fixed:   {"good", "check", "Fixed"},
}

var raisedBadge = badge{"warn", "flag", "Raised"}

var stageBadges = map[hunt.Stage]badge{
	hunt.Found:     {"quiet", "flag", "Found"},
	hunt.Validated: {"busy", "check", "Validated"},
	hunt.Rejected:  {"quiet", "cross", "Rejected"},
	hunt.Filed:     {"good", "dot", "Filed"},
	hunt.Duplicate: {"quiet", "minus", "Duplicate"},
	hunt.Capped:    {"quiet", "minus", "Over the cap"},
	hunt.Held:      {"warn", "pause", "Held"},
	hunt.Fix:       {"busy", "merge", "Fix"},
	hunt.Review:    {"busy", "clock", "Review"},
	hunt.Merged:    {"merged", "merge", "Merged"},
	hunt.Error:     {"bad", "alert", "Error"},
}

var huntBadges = map[string]badge{
	"hunting": {"busy", "search", "Hunting"},
	"working": {"busy", "clock", "Working"},
	"done":    {"good", "check", "Done"},
	"error":   {"bad", "alert", "Error"},
}
