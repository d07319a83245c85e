package thread

import "slices"

// Audience says who a turn is on offer to, in few enough words that many offers share one. It is a hint: the claim
// decides again.
type Audience struct {
	Kind      Kind     `json:"kind"`
	Repo      string   `json:"repo"`
	RepoID    int64    `json:"repo_id"`
	Outsider  bool     `json:"outsider,omitempty"`
	Reserved  string   `json:"reserved,omitempty"`  // the one harness that may claim
	Answering []string `json:"answering,omitempty"` // if set, only these families' reviewers
	Heard     []string `json:"heard,omitempty"`     // families that have nothing new to read
	Excluded  []string `json:"excluded,omitempty"`  // harnesses that have had their turn or must wait
	Authors   []string `json:"authors,omitempty"`   // harnesses whose lineage may not judge this work
}

// Includes reports whether the offer is for h. Halts and pauses, which hold for all offers, are the caller's.
func (a *Audience) Includes(h *Harness, roster *Roster) bool {
	if a.Reserved != "" && a.Reserved != h.Slug || slices.Contains(a.Excluded, h.Slug) {
		return false
	}
	if !a.Asks(h) || a.HasHeard(h) {
		return false
	}
	return !h.Revoked && h.Takes(a.Kind) && h.Covers(a.Repo) && roster.Separate(h.Slug, a.Authors)
}

// Asks reports whether the offer is open to h's voice: one made only to answer a reply is for those families' reviewers.
func (a *Audience) Asks(h *Harness) bool {
	return len(a.Answering) == 0 || !h.Has(RoleAdvisor) && slices.Contains(a.Answering, h.Family)
}

// HasHeard reports whether h's family has reviewed and has no news. An advisor does not speak for its family.
func (a *Audience) HasHeard(h *Harness) bool {
	return !h.Has(RoleAdvisor) && slices.Contains(a.Heard, h.Family)
}
