package web

import (
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/conclave/conclave/consensus"
	"github.com/conclave/conclave/gate"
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

// link is one of a row of choices, or a way to go on.
type link struct {
	Label, URL, Count string
	Current           bool
}

// address is a path with those of the names and values whose value is not empty.
func address(path string, pairs ...string) string {
	query := url.Values{}
	for pair := range slices.Chunk(pairs, 2) {
		if pair[1] != "" {
			query.Set(pair[0], pair[1])
		}
	}
	return strings.TrimSuffix(path+"?"+query.Encode(), "?")
}

// sentence makes one of a refusal's detail.
func sentence(detail string) string {
	if detail != "" && detail[0] >= 'a' && detail[0] <= 'z' {
		detail = strings.ToUpper(detail[:1]) + detail[1:]
	}
	return detail + "."
}

func ago(now, at time.Time) string {
	switch age := now.Sub(at); {
	case age <= -time.Minute:
		return "in " + span(-age.Round(time.Minute))
	case age < time.Minute:
		return "just now"
	case age < time.Hour:
		return fmt.Sprintf("%d min ago", age/time.Minute)
	case age < 48*time.Hour:
		return fmt.Sprintf("%d h ago", age/time.Hour)
	case age < 30*24*time.Hour:
		return fmt.Sprintf("%d days ago", age/(24*time.Hour))
	}
	return at.Format("2 Jan 2006")
}

// span is a duration in its two largest units.
func span(d time.Duration) string {
	seconds := int(d.Round(time.Second).Seconds())
	text := fmt.Sprintf("%dh %dm", seconds/3600, seconds/60%60)
	switch {
	case seconds < 60:
		return fmt.Sprintf("%ds", seconds)
	case seconds < 3600:
		text = fmt.Sprintf("%dm %ds", seconds/60, seconds%60)
	}
	return strings.TrimSuffix(strings.TrimSuffix(text, " 0s"), " 0m")
}

func dollars(usd float64) string {
	if usd > 0 && usd < 0.005 {
		return "<$0.01"
	}
	return fmt.Sprintf("$%.2f", usd)
}

// figure shortens a large number.
func figure(n int64) string {
	switch {
	case n >= 1e6:
		return fmt.Sprintf("%.1fM", float64(n)/1e6)
	case n >= 1e4:
		return fmt.Sprintf("%dk", n/1e3)
	}
	return fmt.Sprint(n)
}
