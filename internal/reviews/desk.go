package reviews

import (
	"context"
	"fmt"

	"github.com/conclave/conclave/consensus"
	"github.com/conclave/conclave/internal/roster"
	"github.com/conclave/conclave/internal/store"
	"github.com/conclave/conclave/internal/turns"
	"github.com/conclave/conclave/internal/view"
	"github.com/conclave/conclave/internal/wire"
	"github.com/conclave/conclave/thread"
)

// desk keeps the turns on threads.
type desk struct{ *Service }

func (desk) Owns(subject string) bool  { return idPattern.MatchString(subject) }
func (desk) Key(subject string) string { return Key(subject) }

func (d desk) Claim(ctx context.Context, caller *roster.Caller, id string, start turns.Start) (*wire.Turn, error) {
	var turn *wire.Turn
	_, err := d.Update(ctx, caller, id, func(tx *Tx) (err error) {
		if !caller.Takes(thread.KindReview) {
			return caller.Require(thread.RoleReviewer)
		}
		if err := d.pinFor(ctx, tx, caller.Slug); err != nil {
			return err
		}
		if err := consensus.Claim(tx.Thread, start(tx.Now), tx.Roster, tx.Now); err != nil {
			return err
		}
		turn, err = d.brief(ctx, tx) // before the commit, so that no turn is held that cannot be handed over
		return err
	})
	return turn, err
}

// pinFor reads the round's merge base for its first turn. A head that nobody reviews never costs that call.
func (d desk) pinFor(ctx context.Context, tx *Tx, slug string) error {
	if tx.Current().MergeBase != "" {
		return nil
	}
	if err := consensus.Judge(tx.Thread, tx.Now).CheckClaim(tx.Thread, tx.Roster.Harnesses[slug], tx.Roster, tx.Now); err != nil {
		return err
	}
	err := d.pin(ctx, tx)
	if err != nil {
		d.keepPinning(ctx, tx)
	}
	return err
}

// brief makes the turn as its holder gets it, within the size limit if leaving out old votes, and then texts, can do that.
func (d desk) brief(ctx context.Context, tx *Tx) (*wire.Turn, error) {
	if err := d.fill(ctx, tx.Thread, byNeed(tx.Thread), wire.MaxTurnBytes); err != nil {
		return nil, err
	}
	var fixes *thread.HuntedFinding
	if tx.Origin != nil {
		hunted, _, err := store.Load[Hunted](ctx, d.Store, huntedKey(tx.Thread))
		if err != nil {
			return nil, fmt.Errorf("read what %s fixes: %w", tx.ID(), err)
		}
		fixes = &hunted.Finding
	}
	j := consensus.Judge(tx.Thread, tx.Now)
	for whole := true; ; whole = false {
		turn := view.Turn(tx.Thread, j, d.GitHub.WebURL(), fixes)
		if !whole {
			view.DropOldVotes(turn)
		}
		if len(tx.Findings) == 0 && len(tx.Reviews) < 3 && fixes == nil && len(turn.Prompt) < wire.MaxTurnBytes/16 {
			return turn, nil // too little to be worth measuring
		}
		encoded, err := wire.Encode(turn)
		// Escapes and repeats make a text cost more than its size, so what is left out is a share, not a count of bytes.
		if over := 1 - wire.MaxTurnBytes/float64(len(encoded)); err != nil || over <= 0 || !whole && !shed(tx.Thread, over) {
			return turn, err
		}
	}
}

func (d desk) Held(ctx context.Context, caller *roster.Caller, id turns.ID) (*turns.Held, error) {
	j, err := d.Read(ctx, caller, id.Subject)
	if err != nil {
		return nil, err
	}
	if !id.Is(&j.Turns) {
		return nil, turns.ErrLost
	}
	return &turns.Held{
		Turn: *j.Turns.Live, Installation: j.Pull.Installation, RepoID: j.Pull.RepoID, Repo: j.Pull.Repo,
		Superseded: consensus.Superseded(j.Thread),
	}, nil
}

// holding is Update for the holder of the live turn, with a change that ends it.
func (d desk) holding(ctx context.Context, caller *roster.Caller, id turns.ID, change func(*Tx) error) error {
	guess, _ := d.memos.Peek(Key(id.Subject))
	_, err := d.upsert(ctx, id.Subject, guess, by(caller, func(tx *Tx) error {
		if !id.Is(&tx.Turns) {
			return turns.ErrLost
		}
		return change(tx)
	}))
	return err
}

func (d desk) Release(ctx context.Context, caller *roster.Caller, id turns.ID, reason string, excused bool) error {
	return d.holding(ctx, caller, id, func(tx *Tx) error {
		consensus.Release(tx.Thread, reason, excused || tx.Roster.HaltOn(tx.Pull.RepoID, tx.Pull.Repo) != nil, tx.Now)
		return nil
	})
}
