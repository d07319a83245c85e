package hunts

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/conclave/conclave/internal/hunt"
	"github.com/conclave/conclave/internal/journal"
	"github.com/conclave/conclave/internal/prompt"
	"github.com/conclave/conclave/internal/roster"
	"github.com/conclave/conclave/internal/store"
	"github.com/conclave/conclave/internal/turns"
	"github.com/conclave/conclave/internal/wire"
	"github.com/conclave/conclave/thread"
)

// knownTitles is how many of the latest titles a hunter is told. It keeps the turn within wire.MaxTurnBytes.
const knownTitles = 200

// desk keeps the turns on hunts and findings.
type desk struct{ *Service }

func (desk) Owns(subject string) bool  { return subjectPattern.MatchString(subject) }
func (desk) Key(subject string) string { return Key(subject) }

func (d desk) Claim(ctx context.Context, caller *roster.Caller, subject string, start turns.Start) (turn *wire.Turn, err error) {
	_, err = d.update(ctx, caller, subject, func(t *tx) (err error) {
		if err := t.CheckClaim(t.Roster.Harnesses[caller.Slug]); err != nil {
			return err
		}
		if t.Work().Step == hunt.ToFix { // at the tip, which may have moved since the hunt
			if t.Finding.Fix.Base, t.Finding.Fix.Parent, err = d.tip(ctx, t.repo); err != nil {
				return err
			}
			t.Now = d.Store.Now()
		}
		t.Claim(start(t.Now))
		turn, err = d.brief(ctx, t)
		return err
	})
	return turn, err
}

func (d desk) brief(ctx context.Context, t *tx) (*wire.Turn, error) {
	turn := wire.NewTurn(t.Work().Turns.Live, t.Repo)
	if t.Finding != nil {
		if turn.Finding = &t.Finding.Report; turn.Kind == thread.KindFix {
			turn.Prompt = prompt.Fix(turn, t.Finding.Grounds)
		} else {
			turn.Prompt = prompt.Validate(turn)
		}
		return turn, nil
	}
	known, err := d.Store.Range(ctx, store.Range{Index: titleIndex(t.repo.ID), Reverse: true, Limit: knownTitles})
	if err != nil {
		return nil, fmt.Errorf("read the titles known in %s: %w", t.Repo, err)
	}
	for i := range known {
		_, known[i], _ = strings.Cut(known[i], " ")
	}
	slices.Sort(known)
	turn.Prompt = prompt.Hunt(turn, t.Hunt.Prompt, slices.Compact(known))
	return turn, nil
}

func (d desk) Held(ctx context.Context, caller *roster.Caller, id turns.ID) (*turns.Held, error) {
	t, err := d.read(ctx, caller, id.Subject)
	if err != nil {
		return nil, err
	}
	if t.Advance(); !id.Is(&t.Work().Turns) {
		return nil, turns.ErrLost
	}
	return &turns.Held{Turn: *t.Work().Turns.Live, Installation: t.repo.Installation, RepoID: t.repo.ID, Repo: t.Repo, Superseded: t.Gone}, nil
}

// holding is update for the holder of the live turn.
func (d desk) holding(ctx context.Context, caller *roster.Caller, id turns.ID, change func(*tx) error) error {
	_, err := d.update(ctx, caller, id.Subject, func(t *tx) error {
		if !id.Is(&t.Work().Turns) {
			return turns.ErrLost
		}
		return change(t)
	})
	return err
}

func (d desk) Release(ctx context.Context, caller *roster.Caller, id turns.ID, reason string, excused bool) error {
	return d.holding(ctx, caller, id, func(t *tx) error {
		t.Release(reason, excused)
		return nil
	})
}

func (d desk) Submit(ctx context.Context, caller *roster.Caller, id turns.ID, body []byte) (answer json.RawMessage, err error) {
	err = d.holding(ctx, caller, id, func(t *tx) (err error) {
		switch step := t.Work().Step; {
		case step == hunt.ToFix:
			err = d.submitFix(ctx, t, body)
		case len(body) > wire.MaxRequestBytes:
			err = thread.Refuse(thread.TooLarge, "a %s turn's submission is at most 1 MB; shorten its texts", step)
		case step == hunt.ToHunt:
			err = submitHunt(t, body)
		default:
			err = submitValidation(t, body)
		}
		if err != nil {
			return err
		}
		shown := showHunt(t.Hunt, t.repo, t.Roster)
		if t.Finding != nil {
			shown.Prompt = "" // it would colour the holder's next validation
		}
		answer, err = turns.Receipt(t.extra, d, id, body, wire.Submitted{Hunt: shown})
		return err
	})
	return answer, err
}

func submitHunt(t *tx, body []byte) error {
	var submission thread.HuntSubmission
	if err := wire.Decode(body, &submission); err != nil {
		return err
	}
	found, err := t.SubmitHunt(&submission)
	for _, c := range found {
		if err := t.stageFinding(&journal.Doc[hunt.Finding]{Key: Key(c.Finding.ID), Value: *c.Finding}, c); err != nil {
			return err
		}
	}
	return err
}

func submitValidation(t *tx, body []byte) error {
	var validation thread.Validation
	if err := wire.Decode(body, &validation); err != nil {
		return err
	}
	return t.SubmitValidation(&validation)
}

// filesKey holds a fix's files from their submission until they are in a commit.
func filesKey(finding string) string { return Key(finding) + "/files" }

func (d desk) submitFix(ctx context.Context, t *tx, body []byte) error {
	var submission thread.FixSubmission
	if err := wire.Decode(body, &submission); err != nil {
		return err
	}
	files, err := hunt.ReadFix(&submission)
	if err != nil {
		return err
	}
	was, tree := make([]hunt.Entry, len(files)), d.Repos.GitHub(t.repo).Tree(t.Finding.Fix.Parent)
	for i, file := range files {
		if was[i].Mode, was[i].Object, err = tree(ctx, file.Path); err != nil {
			return fmt.Errorf("read what the fix changes: %w", err)
		}
	}
	if err := hunt.CheckChange(files, was); err != nil {
		return err
	}
	if err := t.SubmitFix(&submission, files); err != nil {
		return err
	}
	return t.extra.Save(filesKey(t.Finding.ID), files)
}
