package render

import (
	"fmt"
	"strings"

	"github.com/conclave/conclave/consensus"
	"github.com/conclave/conclave/thread"
)

// Advice says, in Markdown, why a thread is in its state and what to do next.
func Advice(t *thread.Thread, j *consensus.Judgement, roster *thread.Roster) string {
	blocking, terms := List(j.Gate.Blocking), &t.Terms
	switch j.Reason {
	case consensus.Consensus:
		return "Nothing blocks this head. A new push starts a new round."
	case consensus.Override:
		override := t.Current().Override
		return fmt.Sprintf("%s passed this head without consensus, until the next push:\n\n%s", Code(override.By), Quote(brief(override.Reason)))
	case consensus.Manual:
		return "A reviewer ended this round, which is no approval. Push again, or have a maintainer restart the review or override it."
	case consensus.Upheld:
		return "Push a fix for " + blocking + ", and the reviewers will look again. If a finding is wrong, reply to it; a maintainer can also dismiss it."
	case consensus.Contested:
		return "The reviewers have had their say on " + blocking + ". Push a fix, let a reviewer of another family break the tie, or have a maintainer dismiss the finding."
	case consensus.Objection:
		return "The check passes once each maintainer who requested changes approves, or that review is dismissed."
	case consensus.NeedsMaintainer:
		return "This head was pushed to a fork by someone without write access. No reviewer gets it until a maintainer has looked at it and admitted it."
	case consensus.BadPolicy:
		return "Mend `.github/conclave.yml` on the default branch, and the review starts by itself. `conclave policy check` tests a file.\n\n" + Quote(terms.Problem)
	case consensus.RoundCeiling:
		return "Round after round has ended with a confirmed finding, so a person should look. Pushes start no further review. A maintainer can grant one more round, dismiss the findings or override."
	case consensus.TurnBudget:
		return fmt.Sprintf("%s have passed without consensus. Pushes start no further review until a maintainer restarts it.%s", Count(t.Turns.Spent, "turn"), failures(t))
	case consensus.ReviewCap:
		return fmt.Sprintf("This round has had its %s. Push again, or have a maintainer dismiss what is wrong or restart the review.", Count(terms.ReviewCap, "review"))
	case consensus.Stalled:
		if !terms.Read || t.Obstacle != "" {
			return unread(t)
		}
		return fmt.Sprintf("No review has come for %s. The turn is still on offer: `conclave harnesses` shows who is connected.%s%s", terms.StallAfter, shortage(t, roster), failures(t))
	case consensus.Waiting, consensus.InReview:
		if !terms.Read || t.Obstacle != "" {
			return unread(t)
		}
		return "Nothing to do yet: the reviewers take their turns, and this check follows them." + shortage(t, roster) + failures(t)
	case consensus.Draft:
		return "Mark the pull request ready for review."
	case consensus.Unlabeled:
		return "Add the label " + Code(terms.Label) + " to have it reviewed."
	default:
		return "Nothing to do."
	}
}

func unread(t *thread.Thread) string {
	const words = "GitHub has not yet given the policy, or what it needs to know of the pull request. conclave keeps asking, and `conclave show` says what fails."
	if t.Obstacle == "" {
		return words
	}
	return words + "\n\n" + Quote(t.Obstacle)
}

// shortage says so if the harnesses that have joined cannot reach consensus on the thread.
func shortage(t *thread.Thread, roster *thread.Roster) string {
	families := roster.Families(t.Pull.Repo, t.Authors)
	absent := t.Terms.RequiredBeyond(families)
	switch {
	case len(families) < t.Terms.Quorum:
		return fmt.Sprintf("\n\nThe quorum is %d, and the reviewers that may judge this pull request come from %d of the families needed. An admin can invite another with `conclave invite`.", t.Terms.Quorum, len(families))
	case len(absent) > 0:
		return "\n\nThe policy requires " + List(absent) + ", of which no reviewer may judge this pull request. An admin can invite one with `conclave invite`."
	case t.Terms.Outsider:
		return "\n\nThis head is an outsider's, so only harnesses that run with `--forks` are offered it."
	}
	return ""
}

func failures(t *thread.Thread) string {
	var b strings.Builder
	for _, f := range t.Turns.Failures[:min(len(t.Turns.Failures), maxListed)] {
		fmt.Fprintf(&b, "\n- %s failed %s this round: %s", f.Harness, Count(f.Count, "turn"), Line(f.Reason))
	}
	if b.Len() == 0 {
		return ""
	}
	return "\n" + b.String()
}

// commandHints lists, ready to paste, the comments with which a maintainer could move the thread on.
func commandHints(t *thread.Thread, j *consensus.Judgement) string {
	if j.Green() || j.State == consensus.Closed {
		return ""
	}
	var b strings.Builder
	offer := func(purpose, command string) { fmt.Fprintf(&b, "\n%s\n```\n/conclave %s\n```\n", purpose, command) }
	b.WriteString("### For maintainers\n\nComment on the pull request.\n")
	head := t.Pull.HeadSHA // whole, since an author can make another commit with the same first digits
	switch {
	case j.Reason == consensus.NeedsMaintainer:
		offer("Admit this head for review:", "review "+head)
	case j.State != consensus.Open && j.Reason != consensus.BadPolicy:
		offer("Start a fresh round:", "review")
	}
	for _, id := range j.Gate.Blocking[:min(len(j.Gate.Blocking), maxListed)] {
		offer("Dismiss "+id+":", "dismiss "+id+" REASON")
	}
	offer("Pass this head without consensus, on the record:", "override "+head+" REASON")
	return b.String()
}

// Halt says why a check is held back.
func Halt(halt *thread.Halt) string {
	return fmt.Sprintf("%s has halted conclave here:\n\n%s\n\n", Code(halt.By), Quote(thread.Clip(halt.Reason, maxQuoted)))
}

// Unconfirmed says why a check that has earned its success does not show it.
func Unconfirmed(cause string) string {
	return "Before a success, conclave reads the pull request and its policy again. That fails, and it keeps trying:\n\n" + Quote(cause) + "\n\n"
}
