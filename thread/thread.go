// Package thread holds conclave's words as types: threads, rounds, turns, reviews, findings, harnesses and the
// policy, with the validation of what callers send.
//
// It is pure: no I/O and no clock. Input that it refuses comes back as a [*Refusal]. The JSON tags are the stored
// format, so a field is never renamed without a migration.
package thread

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Thread is the conversation on one pull request. Its state is never stored: package consensus derives it.
type Thread struct {
	Pull        Pull      `json:"pull"`
	Uninstalled bool      `json:"uninstalled,omitempty"`
	Terms       Terms     `json:"terms"`
	Unread      string    `json:"unread,omitempty"`   // why the round's terms could not be read
	Obstacle    string    `json:"obstacle,omitempty"` // why they or its merge base cannot, once that has proved to be no hiccup
	Rounds      []Round   `json:"rounds"`
	Reviews     []Review  `json:"reviews,omitempty"`
	Findings    []Finding `json:"findings,omitempty"`
	Fixes       []Fix     `json:"fixes,omitempty"`

	Turns      Turns       `json:"turns,omitzero"`
	Placements []Placement `json:"placements,omitempty"`
	Ceiling    Ceiling     `json:"ceiling,omitzero"`

	Logins    []string `json:"logins,omitempty"`    // who opened it or pushed to it, in lower case
	Unproven  []string `json:"unproven,omitempty"`  // heads whose pusher GitHub has not vouched for
	Credited  string   `json:"credited,omitempty"`  // the head whose commits' authors have been read
	Authors   []string `json:"authors,omitempty"`   // the harnesses whose work this is
	Objectors []string `json:"objectors,omitempty"` // maintainers with a standing "request changes"
	Admitted  bool     `json:"admitted,omitempty"`  // a maintainer let this outsider's head in
	Origin    *Origin  `json:"origin,omitempty"`
	// MergeGroups are the latest commits on which a merge queue has asked for its verdict.
	MergeGroups []string `json:"merge_groups,omitempty"`

	// Clock orders what happened, where timestamps could tie.
	Clock int `json:"clock,omitempty"`
	// ActiveAt is when the last review or round came, or the thread came back under review.
	ActiveAt time.Time `json:"active_at"`

	// Events are what has happened since the thread was loaded, to be recorded with it.
	Events []Event `json:"-"`
}

// Pull is what GitHub last said of the pull request.
type Pull struct {
	RepoID       int64     `json:"repo_id"`
	Repo         string    `json:"repo"`
	Installation int64     `json:"installation"`
	Number       int       `json:"number"`
	Title        string    `json:"title"`
	Body         Text      `json:"body,omitzero"`
	Author       string    `json:"author"`
	HeadSHA      string    `json:"head_sha"`
	BaseRef      string    `json:"base_ref"`
	BaseTip      string    `json:"base_tip"`
	Fork         bool      `json:"fork,omitempty"`
	ForkOwner    string    `json:"fork_owner,omitempty"` // empty once the fork is deleted
	Draft        bool      `json:"draft,omitempty"`
	Closed       bool      `json:"closed,omitempty"`
	Merged       bool      `json:"merged,omitempty"`
	Labels       []string  `json:"labels,omitempty"`
	UpdatedAt    time.Time `json:"updated_at"`
}

// Cause is what started a round.
type Cause string

// The causes of a round.
const (
	Pushed     Cause = "push"
	Retargeted Cause = "retarget"
	Rewritten  Cause = "rewrite" // the base branch lost the merge base
	Restarted  Cause = "restart"
)

// Round is one head commit against one base branch.
type Round struct {
	Cause     Cause     `json:"cause"`
	HeadSHA   string    `json:"head_sha"`
	BaseRef   string    `json:"base_ref"`
	BaseTip   string    `json:"base_tip"`
	MergeBase string    `json:"merge_base,omitempty"` // read when it is first needed
	Pusher    string    `json:"pusher,omitempty"`     // known only from a webhook
	StartedAt time.Time `json:"started_at"`
	Carried   []int     `json:"carried,omitempty"`   // earlier approvals that count here, as indexes of Reviews
	FailedBy  []string  `json:"failed_by,omitempty"` // the confirmed findings that it was left with
	Override  *Decision `json:"override,omitempty"`
	Resolved  *Decision `json:"resolved,omitempty"`
}

// Base is the best commit known to compare the head with.
func (r *Round) Base() string { return cmp.Or(r.MergeBase, r.BaseTip) }

// Decision is somebody's ruling, with the reason that they gave.
type Decision struct {
	By     string    `json:"by"`
	Reason Text      `json:"reason,omitzero"`
	At     time.Time `json:"at"`
	Clock  int       `json:"clock"`
}

// Ceiling is where the count of failed rounds stands.
type Ceiling struct {
	From    int  `json:"from,omitempty"`    // the first round that counts
	Lifted  bool `json:"lifted,omitempty"`  // a maintainer granted one more round
	Reached bool `json:"reached,omitempty"` // kept until a maintainer lifts it
}

// Origin is the hunted finding that a pull request was opened to fix.
type Origin struct {
	Finding string `json:"finding"`
	Fixer   string `json:"fixer"`
}

// ID names the thread of a pull request. It holds the repository's id, so that it survives a rename.
func ID(repoID int64, number int) string {
	return strconv.FormatInt(repoID, 10) + "-" + strconv.Itoa(number)
}

// ID names the thread.
func (t *Thread) ID() string { return ID(t.Pull.RepoID, t.Pull.Number) }

// Round is the current round's number. Rounds count from 1.
func (t *Thread) Round() int { return len(t.Rounds) }

// Current is the current round.
func (t *Thread) Current() *Round { return t.RoundAt(t.Round()) }

// RoundAt is the round with that number.
func (t *Thread) RoundAt(number int) *Round { return &t.Rounds[number-1] }

// LastRoundAt is the number of the latest round whose head is the commit, which may be abbreviated; 0 for none.
func (t *Thread) LastRoundAt(commit string) int {
	for i, round := range slices.Backward(t.Rounds) {
		if SameCommit(round.HeadSHA, commit) {
			return i + 1
		}
	}
	return 0
}

// Problem is what keeps the thread from being reviewed, if anything.
func (t *Thread) Problem() string { return cmp.Or(t.Unread, t.Terms.Problem, t.Obstacle) }

// HasLogin reports whether that GitHub account opened the pull request or pushed to it.
func (t *Thread) HasLogin(login string) bool {
	return slices.Contains(t.Logins, strings.ToLower(login))
}

// SolePusher is the login that has provably made every push, or "".
func (t *Thread) SolePusher() string {
	if len(t.Logins) != 1 || len(t.Unproven) > 0 {
		return ""
	}
	return t.Logins[0]
}

// Tick moves the thread's clock on and returns it.
func (t *Thread) Tick() int {
	t.Clock++
	return t.Clock
}

// MinCommitDigits is the shortest abbreviation of a commit that is taken.
const MinCommitDigits = 7

// SameCommit reports whether given, in any letter case, is the full SHA or abbreviates it.
func SameCommit(full, given string) bool {
	return len(given) >= MinCommitDigits && strings.HasPrefix(full, strings.ToLower(given))
}

// Short abbreviates a commit for people.
func Short(sha string) string { return sha[:min(len(sha), MinCommitDigits)] }
