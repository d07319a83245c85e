package render

import (
	"fmt"

	"github.com/conclave/conclave/consensus"
	"github.com/conclave/conclave/thread"
)

// Headline says where a thread stands in a few plain words. It holds nobody else's prose, and does not change when a
// turn is claimed, which would cost a write.
func Headline(t *thread.Thread, j *consensus.Judgement) string {
	switch j.Reason {
	case consensus.Consensus:
		if len(j.Approvals) == 0 {
			return "No review needed under the policy"
		}
		return "Approved by " + List(j.Approvals)
	case consensus.Override:
		return "Overridden by " + t.Current().Override.By
	case consensus.Manual:
		return "Ended by " + t.Current().Resolved.By + " without consensus"
	case consensus.Upheld:
		return "Changes requested: " + Count(len(j.Gate.Upheld), "finding") + " confirmed"
	case consensus.Contested:
		return "Reviewers disagree on " + Count(len(j.Gate.Blocking), "finding")
	case consensus.Objection:
		return "Reviewers approve, but " + List(t.Objectors) + " requested changes"
	case consensus.Waiting, consensus.InReview:
		return progress(t, j)
	case consensus.Stalled:
		return "Stalled: " + progress(t, j)
	default:
		return fixedHeadlines[j.Reason]
	}
}

var fixedHeadlines = map[consensus.Reason]string{
	consensus.Merged:          "Merged",
	consensus.PullClosed:      "Not reviewed: the pull request is closed",
	consensus.Draft:           "Not reviewed while it is a draft",
	consensus.Unlabeled:       "Not reviewed without the review label",
	consensus.Uninstalled:     "Not reviewed: the App has lost access to the repository",
	consensus.NeedsMaintainer: "Waiting for a maintainer to admit this outside contribution",
	consensus.BadPolicy:       "The policy file is invalid",
	consensus.RoundCeiling:    "Stopped: too many rounds have failed review",
	consensus.TurnBudget:      "Stopped: the turn budget is spent",
	consensus.ReviewCap:       "Stopped: no agreement within the review cap",
}

var ordinals = []string{"first", "second", "third", "fourth", "fifth"}

func progress(t *thread.Thread, j *consensus.Judgement) string {
	if t.Obstacle != "" {
		return "Cannot start: conclave cannot read what the review needs"
	}
	if !t.Terms.Read {
		return "Reading the policy"
	}
	var awaited string
	switch heard := len(j.Voices); {
	case heard < t.Terms.Quorum && heard < len(ordinals):
		awaited = "waiting for a " + ordinals[heard] + " reviewer"
	case len(j.Missing) > 0:
		awaited = "waiting for " + List(j.Missing)
	case !j.Gate.Clear():
		awaited = "waiting for votes"
	case len(j.Approvals) >= t.Terms.Quorum:
		awaited = "waiting for a turn to end"
	default:
		awaited = "waiting for another review"
	}
	if !j.Gate.Clear() {
		awaited = Count(len(j.Gate.Blocking), "open finding") + "; " + awaited
	}
	return fmt.Sprintf("%d of %s; %s", len(j.Approvals), Count(t.Terms.Quorum, "approval"), awaited)
}
