package view

import (
	"slices"

	"github.com/conclave/conclave/consensus"
	"github.com/conclave/conclave/internal/prompt"
	"github.com/conclave/conclave/internal/wire"
	"github.com/conclave/conclave/thread"
)

// Turn is the thread's live turn as its holder gets it. fixes is the hunted finding that the pull request is for,
// or nil.
func Turn(t *thread.Thread, j *consensus.Judgement, site string, fixes *thread.HuntedFinding) *wire.Turn {
	live := t.Turns.Live
	turn := wire.NewTurn(live, t.Pull.Repo)
	turn.Fork, turn.Finding, turn.Thread = t.Terms.Outsider, fixes, Thread(t, j, site)
	turn.Truncated = slices.ContainsFunc(t.Texts(nil), (*thread.Text).Omitted)
	for _, r := range slices.Backward(t.Reviews) {
		if r.Family == live.Family && (r.Verdict == thread.Comment) == live.Advisor && !r.Void {
			turn.LastReviewedSHA = &t.RoundAt(r.Round).HeadSHA
			break
		}
	}
	turn.Prompt = prompt.Review(turn, t, &j.Gate)
	return turn
}

// DropOldVotes leaves the votes that no longer count out of a turn's thread. Its prompt has none of them.
func DropOldVotes(turn *wire.Turn) {
	turn.Truncated = true
	for i := range turn.Thread.Findings {
		f := &turn.Thread.Findings[i]
		f.Votes = slices.DeleteFunc(f.Votes, func(v wire.Vote) bool { return !v.Counts })
	}
}
