package hunts

import (
	"context"
	"fmt"

	"github.com/conclave/conclave/internal/hunt"
	"github.com/conclave/conclave/internal/jobs"
	"github.com/conclave/conclave/internal/journal"
	"github.com/conclave/conclave/internal/repos"
	"github.com/conclave/conclave/internal/roster"
	"github.com/conclave/conclave/internal/store"
	"github.com/conclave/conclave/internal/wire"
	"github.com/conclave/conclave/thread"
)

// tx is one attempt to change a hunt, or a finding together with its hunt.
type tx struct {
	*hunt.Case
	repo     *repos.Repo
	snapshot *roster.Snapshot
	hunt     *journal.Doc[hunt.Hunt]
	finding  *journal.Doc[hunt.Finding] // nil for the hunt itself
	was      before

	extra *store.Commit // takes whatever else must be stored together with the change
	// lease, if set, is taken or fenced by the commit, which is then made even if nothing has changed. held ends before
	// that lease can pass on.
	lease *jobs.Job
	held  context.Context //nolint:containedctx // the commit's result
}

// before is what a commit needs to know of the records as they were stored.
type before struct {
	state  hunt.State
	toFile string
	step   hunt.Step
	turn   *thread.Turn
}

func (s *Service) begin(snapshot *roster.Snapshot, repo *repos.Repo, h *journal.Doc[hunt.Hunt], f *journal.Doc[hunt.Finding]) *tx {
	c := &hunt.Case{Hunt: &h.Value, Repo: repo.Name, Gone: repo.Gone, Roster: snapshot.Roster, Now: s.Store.Now()}
	if f != nil {
		c.Finding = &f.Value
	}
	return &tx{
		Case: c, repo: repo, snapshot: snapshot, hunt: h, finding: f, extra: &store.Commit{},
		was: before{state: c.Hunt.State(), toFile: c.Hunt.NextToFile(), step: c.Work().Step, turn: c.Work().Turns.Live},
	}
}

// load reads a subject in the caller's scope as it is now. A nil caller is the server itself.
func (s *Service) load(ctx context.Context, caller *roster.Caller, snapshot *roster.Snapshot, subject string) (*tx, error) {
	if !subjectPattern.MatchString(subject) {
		return nil, errUnknown
	}
	keys := []string{Key(huntOf(subject))}
	if isFinding(subject) {
		keys = append(keys, Key(subject))
	}
	records, err := s.Store.Get(ctx, keys...)
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", Key(subject), err)
	}
	if records[0].Version == 0 || records[len(keys)-1].Version == 0 {
		return nil, errUnknown
	}
	h, err := journal.Open[hunt.Hunt](keys[0], records[0])
	var f *journal.Doc[hunt.Finding]
	if err == nil && isFinding(subject) {
		f, err = journal.Open[hunt.Finding](keys[1], records[1])
	}
	if err != nil {
		return nil, err
	}
	repo, err := s.Repos.Get(ctx, h.Value.RepoID)
	if err != nil {
		return nil, err
	}
	if repo == nil || caller != nil && !caller.Reads(repo.ID, repo.Name) {
		return nil, errUnknown
	}
	t := s.begin(snapshot, repo, h, f)
	return t, s.Turns.Look(ctx, &t.Work().Turns, false)
}

// read is load with the present roster, for those who store nothing.
func (s *Service) read(ctx context.Context, caller *roster.Caller, subject string) (*tx, error) {
	snapshot, err := s.Roster.Current(ctx)
	if err != nil {
		return nil, err
	}
	return s.load(ctx, caller, snapshot, subject)
}

// update runs change as often as it takes to commit without a conflict. If change fails, nothing is stored.
func (s *Service) update(ctx context.Context, caller *roster.Caller, subject string, change func(*tx) error) (t *tx, err error) {
	err = s.Roster.Decide(ctx, func(snapshot *roster.Snapshot) error {
		if err := caller.CheckCurrent(snapshot.Roster); err != nil {
			return err
		}
		if t, err = s.load(ctx, caller, snapshot, subject); err != nil {
			return err
		}
		t.Advance()
		if err := change(t); err != nil {
			return err
		}
		return s.commit(ctx, t)
	})
	return t, err
}

// commit is made even for a change that changes nothing, since only its guards show that the roster was current.
func (s *Service) commit(ctx context.Context, t *tx) (err error) {
	c := t.extra
	if t.finding != nil {
		if err := t.stageFinding(t.finding, t.Case); err != nil {
			return err
		}
	}
	if err := t.stageHunt(); err != nil {
		return err
	}
	c.Add(t.followUps()...)
	t.snapshot.Guard(c)
	if t.lease != nil {
		t.held, err = t.lease.Hold(ctx, c)
	} else {
		err = s.Turns.Commit(ctx, c, t.was.turn, t.Work().Turns.Live, t.Work().Events)
	}
	if err != nil {
		return fmt.Errorf("store hunt %s: %w", t.Hunt.ID, err)
	}
	return nil
}

func (t *tx) stageFinding(doc *journal.Doc[hunt.Finding], c *hunt.Case) error {
	f := c.Finding
	if _, err := doc.Stage(t.extra, f.Work.Events, findingEntries(c, t.group())); err != nil {
		return err
	}
	return journal.Announce(t.extra, wire.Notice{Repo: t.Repo, Hunt: f.Hunt, Finding: f.ID, State: string(f.Stage())}, f.Work.Events)
}

func (t *tx) stageHunt() error {
	whole, h := *t.Case, t.Hunt
	whole.Finding = nil
	events, state := h.Work.Events, h.State()
	if state != t.was.state && state != hunt.Hunting {
		events = append(events, thread.Event{Type: thread.EventType("hunt." + state), At: t.Now, Detail: h.Problem})
	}
	if _, err := t.hunt.Stage(t.extra, events, huntEntries(&whole, t.group())); err != nil {
		return err
	}
	return journal.Announce(t.extra, wire.Notice{Repo: t.Repo, Hunt: h.ID, State: string(state)}, events)
}

func (t *tx) group() string { return repos.Group(t.repo.Installation) }

// followUps are the jobs for the steps that the change has made possible.
func (t *tx) followUps() (marks []store.Entry) {
	if next := t.Hunt.NextToFile(); next != "" && next != t.was.toFile {
		marks = append(marks, jobs.Mark(jobs.Hunts, t.group(), filingOf(t.repo.ID), t.Now))
	}
	if step := t.Work().Step; step != t.was.step && (step == hunt.ToPropose || step == hunt.ToFollow) {
		marks = append(marks, jobs.Mark(jobs.Hunts, t.group(), t.Finding.ID, t.Now))
	}
	return marks
}
