package hunt

import (
	"fmt"
	"strings"
	"time"

	"github.com/conclave/conclave/consensus"
	"github.com/conclave/conclave/thread"
)

// Outcome is where a fix's pull request stands. Each change of it is a ledger line.
type Outcome string

const (
	inReview     Outcome = ""
	reviewFailed Outcome = "failed"
	passed       Outcome = "passed" // and on its way to the merge
	halted       Outcome = "halted"
	checkPending Outcome = "check_pending"
	checkFailed  Outcome = "check_failed"
	approved     Outcome = "approved"  // for a person to merge, as was asked
	unmerged     Outcome = "unmerged"  // for a person to merge, since the server could not
	withdrawn    Outcome = "withdrawn" // closed, or out of review
)

// rests reports whether the next move is a person's.
func (o Outcome) rests() bool { return o.troubled() || o == approved || o == withdrawn }

func (o Outcome) troubled() bool { return o == reviewFailed || o == checkFailed || o == unmerged }

// Standing is what the thread of a fix's pull request says.
type Standing struct {
	Reason    consensus.Reason
	Headline  string // the reason, in words
	Head      string
	Base      string
	Approvals []string
}

// Follow brings the ledger in line with the thread. It reports whether, as far as the thread goes, the fix is to be
// merged, and else when to look again: 0 for the thread's next change.
func (c *Case) Follow(s Standing) (merge bool, again time.Duration) {
	fix := &c.Finding.Fix
	if s.Reason != consensus.Consensus || c.Halt() != nil {
		fix.PassedAt = time.Time{}
	}
	switch state := s.Reason.State(); {
	case s.Reason == consensus.Merged:
		line := Line{Stage: Merged, By: "github", Reason: "merged on GitHub at " + thread.Short(s.Head), URL: fix.Pull.URL}
		if fix.Merging && s.Head == fix.Commit {
			line.By, line.Reason = server, "squash-merged the reviewed commit "+thread.Short(s.Head)
		}
		c.move(line, "")
	case state == consensus.Closed:
		c.conclude(withdrawn, "not under review: "+s.Headline)
	case fix.Left:
	case c.Hunt.Terms.Automerge && s.Head != fix.Commit:
		c.Leave("a push moved the head from " + thread.Short(fix.Commit) + " to " + thread.Short(s.Head))
	case c.Hunt.Terms.Automerge && s.Base != fix.Base:
		c.Leave("its base branch was changed to " + s.Base)
	case state == consensus.Open:
		c.conclude(inReview, "under review, at "+thread.Short(s.Head))
	case s.Reason == consensus.Override:
		c.conclude(approved, "not merged: a maintainer overrode the review, so the merge is theirs too")
	case s.Reason != consensus.Consensus:
		c.conclude(reviewFailed, "the review failed: "+s.Headline)
	case len(s.Approvals) == 0:
		c.conclude(approved, "not merged: the policy asks for no review of these files, and only reviewed fixes are merged")
	default:
		return c.passed(s)
	}
	return false, 0
}

// HaltPoll is how often halted work looks whether it may go on.
const HaltPoll = 2 * time.Second

func (c *Case) passed(s Standing) (merge bool, again time.Duration) {
	fix := &c.Finding.Fix
	words := fmt.Sprintf("the review passed at %s, approved by %s", thread.Short(s.Head), strings.Join(s.Approvals, ", "))
	switch halt := c.Halt(); {
	case !c.Hunt.Terms.Automerge:
		c.conclude(approved, words+"; automerge is off, so a person merges it")
	case halt != nil:
		c.conclude(halted, words+"; not merged while an admin's halt lasts: "+halt.Reason)
		return false, HaltPoll
	default:
		if fix.PassedAt.IsZero() {
			fix.PassedAt = c.Now
			c.conclude(passed, words)
		}
		return true, 0
	}
	return false, 0
}

// Checks is what GitHub says of a reviewed fix.
type Checks struct {
	MergeQueue      bool
	Mergeable       *bool // nil while GitHub works it out
	Published       bool  // conclave's own check shows success
	Pending, Failed []string
}

// The waits between looks at a fix's checks grow with the time that they have taken.
const (
	firstLook = 250 * time.Millisecond
	lastLook  = 2 * time.Minute
)

// Gate follows a Follow that said to merge, and answers in the same way. A failed check is waited for like a pending
// one, since it may be run again.
func (c *Case) Gate(checks Checks) (merge bool, again time.Duration) {
	var obstacle string
	switch {
	case checks.MergeQueue:
		c.Leave("the branch has a merge queue")
		return false, 0
	case checks.Mergeable != nil && !*checks.Mergeable:
		c.Leave("it has a conflict with " + c.Finding.Fix.Base)
		return false, 0
	case len(checks.Failed) > 0:
		obstacle = "failed checks: " + strings.Join(checks.Failed, ", ")
		c.conclude(checkFailed, "not merged, because of "+obstacle)
	case len(checks.Pending) > 0:
		obstacle = "pending checks: " + strings.Join(checks.Pending, ", ")
		c.conclude(checkPending, "not merged yet, because of "+obstacle)
	case !checks.Published:
		obstacle = "conclave's own check to show"
	case checks.Mergeable == nil:
		obstacle = "GitHub to say whether it can be merged"
	default:
		c.Finding.Fix.Merging, c.Finding.Work.Trouble = true, ""
		return true, 0
	}
	waited, patience := c.Now.Sub(c.Finding.Fix.PassedAt), c.Hunt.Terms.Patience
	if waited >= patience {
		c.Leave(fmt.Sprintf("it waited %s for %s", patience, obstacle))
		return false, 0
	}
	c.Finding.Work.Trouble = thread.Clip(obstacle, thread.MaxPath)
	return false, min(max(waited/4, firstLook), lastLook)
}

// Leave gives up the merge for good. The pull request stays open.
func (c *Case) Leave(why string) {
	c.Finding.Fix.Left, c.Finding.Fix.Merging = true, false
	c.conclude(unmerged, "not merged, and left for a person: "+why)
}

func (c *Case) conclude(outcome Outcome, reason string) {
	if fix := &c.Finding.Fix; fix.Outcome != outcome {
		fix.Outcome, c.Finding.Work.Trouble = outcome, ""
		c.Finding.write(Line{Stage: Review, By: server, Reason: thread.Clip(reason, thread.MaxPath), URL: fix.Pull.URL}, c.Now)
		c.summarize()
	}
}
