package reviews

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/conclave/conclave/consensus"
	"github.com/conclave/conclave/internal/journal"
	"github.com/conclave/conclave/internal/roster"
	"github.com/conclave/conclave/internal/store"
	"github.com/conclave/conclave/internal/wire"
	"github.com/conclave/conclave/thread"
)

// Tx is one attempt to change a thread.
type Tx struct {
	*thread.Thread
	Roster *thread.Roster
	Now    time.Time
	// Commit takes whatever else must be stored together with the change.
	Commit *store.Commit

	was       before
	published bool // the commit of a new round may already show a check
}

// New reports whether the commit would make the thread.
func (tx *Tx) New() bool { return tx.was.round == 0 }

// before is what a commit needs to know of the thread as it was stored.
type before struct {
	reason   consensus.Reason
	read     bool
	obstacle string
	absent   bool // closed or out of reach, so that nothing watched its base branch
	round    int
	head     string
	turn     *thread.Turn
	stored   [2]string // the texts that are set again and again, mostly unchanged: description and instructions
}

// Update runs change on a thread in the caller's scope, as often as it takes to commit without a conflict. A nil
// caller is the server itself. If change returns an error, nothing is stored.
func (s *Service) Update(ctx context.Context, caller *roster.Caller, id string, change func(*Tx) error) (*Judged, error) {
	if !idPattern.MatchString(id) {
		return nil, ErrNoThread
	}
	return s.upsert(ctx, id, nil, by(caller, change))
}

// by is change for a caller, who must be on the roster and have the thread in scope.
func by(caller *roster.Caller, change func(*Tx) error) func(*Tx) error {
	return func(tx *Tx) error {
		if err := caller.CheckCurrent(tx.Roster); err != nil {
			return err
		}
		if tx.Round() == 0 || caller != nil && !caller.Reads(tx.Pull.RepoID, tx.Pull.Repo) {
			return ErrNoThread
		}
		return change(tx)
	}
}

// upsert is Update for a thread that may not exist yet, which change gets with no rounds. A change that always stores
// something may be tried on a memo first. No refusal rests on that.
func (s *Service) upsert(ctx context.Context, id string, guess *memo, change func(*Tx) error) (judged *Judged, err error) {
	err = s.Roster.Decide(ctx, func(snapshot *roster.Snapshot) error {
		guessed := guess
		guess = nil // only the first attempt takes it
		doc, err := s.open(ctx, Key(id), guessed)
		if err == nil {
			judged, err = s.attempt(ctx, doc, snapshot, change)
		}
		if guessed != nil && err != nil && !errors.Is(err, store.ErrUnavailable) {
			return store.ErrConflict
		}
		return err
	})
	return judged, err
}

func (s *Service) attempt(ctx context.Context, doc *journal.Doc[record], snapshot *roster.Snapshot, change func(*Tx) error) (*Judged, error) {
	t := &doc.Value.Thread
	if err := s.Turns.Look(ctx, &t.Turns, false); err != nil {
		return nil, err
	}
	tx := &Tx{Thread: t, Roster: snapshot.Roster, Now: s.Store.Now(), Commit: &store.Commit{}, was: before{
		reason: doc.Value.Reason, read: t.Terms.Read, obstacle: t.Obstacle, absent: t.Pull.Closed || t.Uninstalled,
		round: t.Round(), head: t.Pull.HeadSHA, turn: t.Turns.Live,
		stored: [2]string{t.Pull.Body.Ref, t.Terms.Instructions.Ref},
	}}
	if t.Round() > 0 {
		consensus.Advance(t, tx.Roster, tx.Now)
	}
	if err := change(tx); err != nil {
		return nil, err
	}
	judged := &Judged{Thread: t, Judgement: consensus.Judge(t, tx.Now), Roster: snapshot, doc: doc}
	return judged, s.commit(ctx, tx, judged)
}

func (s *Service) commit(ctx context.Context, tx *Tx, j *Judged) error {
	c := tx.Commit
	if was := tx.was.reason; was != "" && was != j.Reason && (was.State() != consensus.Open || j.State != consensus.Open) {
		tx.Record(thread.Event{Type: thread.StateChanged, Detail: string(j.State) + "/" + string(j.Reason)}, tx.Now)
	}
	j.doc.Value.Reason = j.Reason
	restore, err := stow(tx)
	if err != nil {
		return err
	}
	changed, err := j.doc.Stage(c, tx.Events, entries(j, tx.Now))
	restore()
	if err != nil {
		return err
	}
	if !changed && len(c.Puts)+len(c.Deletes)+len(c.Adds)+len(c.Removes)+len(c.Locks) == 0 {
		return s.Roster.Confirm(ctx, j.Roster)
	}
	if tx.Terms.Read != tx.was.read || tx.Obstacle != tx.was.obstacle || slices.ContainsFunc(tx.Events, shows) {
		c.Add(followUps(tx, j)...)
	}
	about := wire.Notice{Repo: tx.Pull.Repo, Thread: tx.ID(), State: string(j.State), Reason: string(j.Reason)}
	if err := journal.Announce(c, about, tx.Events); err != nil {
		return err
	}
	j.Roster.Guard(c)
	if err := s.Turns.Commit(ctx, c, tx.was.turn, tx.Turns.Live, tx.Events); err != nil {
		return fmt.Errorf("store thread %s: %w", tx.ID(), err)
	}
	s.remember(j)
	return nil
}
