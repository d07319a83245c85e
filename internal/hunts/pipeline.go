package hunts

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/conclave/conclave/internal/github"
	"github.com/conclave/conclave/internal/hunt"
	"github.com/conclave/conclave/internal/jobs"
	"github.com/conclave/conclave/internal/repos"
	"github.com/conclave/conclave/internal/store"
	"github.com/conclave/conclave/thread"
)

// maxAttempts is about half an hour of trying a step that GitHub keeps failing.
const maxAttempts = 15

// Queues are the pipeline's jobs. A key is a subject, a repository's filing, or jobs.Everything.
func (s *Service) Queues() []jobs.Queue {
	return []jobs.Queue{{Name: jobs.Hunts, Workers: 16, PerGroup: 4, Handle: s.handle}}
}

func (s *Service) handle(ctx context.Context, job *jobs.Job) (err error) {
	switch {
	case job.Key == jobs.Everything:
		err = s.restaff(ctx)
	case strings.HasPrefix(job.Key, filingPrefix):
		err = s.fileAll(ctx, job)
	default:
		err = s.advance(ctx, job)
	}
	switch {
	case thread.CodeOf(err) == thread.Halted:
		return jobs.After(hunt.HaltPoll)
	case errors.Is(err, errUnknown), errors.Is(err, errOvertaken):
		return nil
	}
	return err
}

// restaff has every turn look again at the roster and at its repository.
func (s *Service) restaff(ctx context.Context) error {
	subjects, err := s.Store.Range(ctx, store.Range{Index: waitingIndex})
	if err != nil {
		return fmt.Errorf("list the hunts' turns: %w", err)
	}
	for batch := range slices.Chunk(subjects, 500) {
		c := &store.Commit{}
		for _, subject := range batch {
			c.Add(jobs.Mark(jobs.Hunts, "", subject, s.Store.Now()))
		}
		if err := s.Store.Commit(ctx, c); err != nil {
			return fmt.Errorf("refresh the hunts' turns: %w", err)
		}
	}
	return nil
}

// advance stores what time has done to a subject, and takes its next step if that is the server's.
func (s *Service) advance(ctx context.Context, job *jobs.Job) error {
	t, err := s.update(ctx, nil, job.Key, func(*tx) error { return nil })
	if err != nil {
		return err
	}
	r := &run{Service: s, job: job, subject: job.Key, step: t.Work().Step}
	switch r.step { //nolint:exhaustive // the rest are others' to take
	case hunt.ToPropose:
		return r.settle(ctx, r.propose(ctx))
	case hunt.ToFollow:
		return r.settle(ctx, r.follow(ctx))
	}
	return nil
}

// run is one job's try at one step of a finding.
type run struct {
	*Service
	job     *jobs.Job
	subject string
	step    hunt.Step
}

var errOvertaken = errors.New("the finding has left that step")

// record is update for a finding that is still at the run's step.
func (r *run) record(ctx context.Context, change func(*tx) error) (*tx, error) {
	return r.update(ctx, nil, r.subject, func(t *tx) error {
		if t.was.step != r.step {
			return errOvertaken
		}
		if t.Work().Step != r.step { // it has ended just now, which is to be stored
			return nil
		}
		return change(t)
	})
}

// intend is the commit before a write to GitHub. It takes the job's lease, and fails during a halt.
func (r *run) intend(ctx context.Context, change func(*tx) error) (*tx, error) {
	t, err := r.record(ctx, func(t *tx) error {
		if t.lease = r.job; change != nil {
			if err := change(t); err != nil {
				return err
			}
		}
		return t.CheckRunning()
	})
	if err == nil && t.held == nil {
		err = errOvertaken
	}
	return t, err
}

// deadEndError is a failure that another try would only repeat.
type deadEndError struct{ error }

func (r *run) hopeless(err error) bool {
	// A branch or pull request that is refused as a second one may be that of an earlier try, which landed late.
	if errors.Is(err, github.ErrBaseMoved) || errors.Is(err, github.ErrInvalid) && r.step == hunt.ToPropose && r.job.Attempt < 2 {
		return false
	}
	_, dead := errors.AsType[deadEndError](err)
	_, denied := errors.AsType[*github.PermissionError](err)
	status, answered := errors.AsType[*github.StatusError](err)
	gone := repos.LostAccess(err) || errors.Is(err, github.ErrRepoGone) || errors.Is(err, github.ErrNotFound)
	return dead || denied || gone || errors.Is(err, github.ErrNoChange) ||
		answered && github.Refused(err) && status.Status != http.StatusUnauthorized
}

// settle puts GitHub's failure on the record: as what the step waits for, or as its end.
func (r *run) settle(ctx context.Context, failure error) error {
	if !github.Failed(failure) && !r.hopeless(failure) || ctx.Err() != nil {
		return failure
	}
	_, limited := errors.AsType[*github.RateLimitError](failure)
	final := r.hopeless(failure) || !limited && r.job.Attempt+1 >= maxAttempts
	_, err := r.record(ctx, func(t *tx) error {
		if final {
			t.Fail(failure.Error())
		} else {
			t.Work().Trouble = thread.Clip(thread.Redact("another try to "+failure.Error()), thread.MaxPath)
		}
		return nil
	})
	if err != nil || final {
		return err
	}
	return failure
}

// A marker names the finding that an issue or a pull request is for. It counts only at the very start of the App's
// own text, where nobody else's words stand.
const (
	markerStart = "<!-- conclave finding "
	markerEnd   = " -->"
)

func marked(finding, body string) string { return markerStart + finding + markerEnd + "\n" + body }

func markedFor(bot string, author github.User, body string) (finding string) {
	if rest, ok := strings.CutPrefix(body, markerStart); ok && strings.EqualFold(author.Login, bot) {
		finding, _, _ = strings.Cut(rest, markerEnd)
	}
	return finding
}
