package hunts

import (
	"context"
	"errors"
	"net/http"

	"github.com/conclave/conclave/internal/github"
	"github.com/conclave/conclave/internal/hunt"
	"github.com/conclave/conclave/internal/jobs"
	"github.com/conclave/conclave/internal/repos"
	"github.com/conclave/conclave/thread"
)

// maxAttempts is about half an hour of trying a step that GitHub keeps failing.
const maxAttempts = 15

// marker is followed by the finding that an issue or a pull request is for.
const marker github.Marker = "<!-- conclave finding "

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
