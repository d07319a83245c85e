package reviews

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/conclave/conclave/consensus"
	"github.com/conclave/conclave/internal/roster"
	"github.com/conclave/conclave/internal/turns"
	"github.com/conclave/conclave/internal/view"
	"github.com/conclave/conclave/internal/wire"
	"github.com/conclave/conclave/thread"
)

// maxPassedOn is the longest review that goes into the next turn before it is stored. Until then none of its texts
// could be left out to keep that turn within its limit.
const maxPassedOn = wire.MaxTurnBytes / 16

var errInterrupted = errors.New("the submission was cut short by a panic")

// Submit records a review. If a long poll waits for the next turn, the same commit claims that.
func (d desk) Submit(ctx context.Context, caller *roster.Caller, id turns.ID, body []byte) (answer json.RawMessage, err error) {
	if len(body) > wire.MaxRequestBytes {
		return nil, thread.Refuse(thread.TooLarge, "a review is at most 1 MB; shorten its texts")
	}
	var submission thread.Submission
	invalid := wire.Decode(body, &submission)
	if invalid == nil {
		invalid = submission.Normalize()
	}
	var heir *turns.Heir
	var next *wire.Turn
	outcome := errInterrupted
	defer func() { heir.Tell(next, outcome) }()
	outcome = d.holding(ctx, caller, id, func(tx *Tx) error {
		if invalid != nil {
			return invalid
		}
		if err := consensus.Submit(tx.Thread, &submission, tx.Roster, tx.Now); err != nil {
			return err
		}
		if err := d.FillUpTo(ctx, tx.Thread, wire.MaxTurnBytes); err != nil {
			return err
		}
		j := consensus.Judge(tx.Thread, tx.Now)
		answer, err = turns.Receipt(tx.Commit, d, id, body, wire.Submitted{Thread: view.Thread(tx.Thread, j, d.GitHub.WebURL())})
		heir.Tell(nil, nil) // an earlier attempt's
		if heir, next = nil, nil; err == nil && len(body) <= maxPassedOn {
			heir, next, err = d.passOn(ctx, tx, j)
		}
		return err
	})
	return answer, outcome
}

// passOn claims the next turn for a long poll, unless that would skip a state or take a call to GitHub.
func (d desk) passOn(ctx context.Context, tx *Tx, j *consensus.Judgement) (*turns.Heir, *wire.Turn, error) {
	audience := j.Offer(tx.Thread, tx.Now)
	if audience == nil || j.State != consensus.Open || tx.Current().MergeBase == "" {
		return nil, nil, nil
	}
	heir := d.Turns.Heir(tx.ID(), audience)
	if heir == nil || heir.Caller.CheckCurrent(tx.Roster) != nil || consensus.Claim(tx.Thread, heir.Start(tx.Now), tx.Roster, tx.Now) != nil {
		return heir, nil, nil //nolint:nilerr // the poll's own claim will meet that refusal
	}
	turn, err := d.brief(ctx, tx)
	return heir, turn, err
}
