package hunts

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/conclave/conclave/consensus"
	"github.com/conclave/conclave/internal/github"
	"github.com/conclave/conclave/internal/hunt"
	"github.com/conclave/conclave/internal/jobs"
	"github.com/conclave/conclave/internal/publish"
	"github.com/conclave/conclave/internal/render"
	"github.com/conclave/conclave/internal/reviews"
	"github.com/conclave/conclave/thread"
)

// verdict is what the rules last said of a fix.
type verdict struct {
	merge bool
	again time.Duration
}

func (v verdict) next() error {
	if v.again > 0 {
		return jobs.After(v.again)
	}
	return nil
}

// judge brings the ledger in line with the fix's thread, on condition that the thread stays as it is.
func (r *run) judge(ctx context.Context, t *tx) (v verdict, j *reviews.Judged, err error) {
	if j, err = r.Reviews.Read(ctx, nil, thread.ID(t.repo.ID, t.Finding.Fix.Pull.Number)); errors.Is(err, reviews.ErrNoThread) {
		return v, nil, errOvertaken // it was closed, and then pruned
	} else if err != nil {
		return v, nil, err
	}
	j.Guard(t.extra)
	v.merge, v.again = t.Follow(hunt.Standing{
		Reason: j.Reason, Headline: render.Headline(j.Thread, j.Judgement), Head: j.Pull.HeadSHA, Base: j.Pull.BaseRef, Approvals: j.Approvals,
	})
	return v, j, nil
}

// follow records what the review has come to, and merges a fix that has passed it.
func (r *run) follow(ctx context.Context) error {
	var v verdict
	var j *reviews.Judged
	t, err := r.record(ctx, func(t *tx) (err error) {
		v, j, err = r.judge(ctx, t)
		return err
	})
	if err != nil {
		return err
	}
	if !v.merge {
		return v.next()
	}
	gh, fix := r.Repos.GitHub(t.repo), t.Finding.Fix
	checks, err := readChecks(ctx, gh, &fix)
	if err != nil {
		return err
	}
	if err := r.Reviews.ReadObjections(ctx, t.repo, fix.Pull.Number); err != nil { // one may have come while other checks ran
		return err
	}
	pull, err := gh.Pull(ctx, fix.Pull.Number) // last, since the merge can name its head but not its base
	if err != nil {
		return fmt.Errorf("read its pull request: %w", err)
	}
	if !consensus.SameStanding(&j.Pull, new(reviews.PullOf(&pull))) {
		return r.reread(ctx, t)
	}
	checks.Mergeable = pull.Mergeable
	t, err = r.record(ctx, func(t *tx) (err error) {
		if v, _, err = r.judge(ctx, t); v.merge {
			v.merge, v.again = t.Gate(checks)
		}
		if v.merge {
			t.lease = r.job
		}
		return err
	})
	if err != nil {
		return err
	}
	if t.held == nil {
		return v.next()
	}
	return r.merge(ctx, gh, t)
}

func readChecks(ctx context.Context, gh github.Repo, fix *hunt.Proposal) (checks hunt.Checks, err error) {
	if checks.MergeQueue, err = gh.HasMergeQueue(ctx, fix.Base); err != nil {
		return checks, fmt.Errorf("read the rules of %s: %w", fix.Base, err)
	}
	own, err := gh.CheckRuns(ctx, fix.Commit, publish.CheckName)
	if err != nil {
		return checks, fmt.Errorf("read conclave's own check: %w", err)
	}
	checks.Published = len(own) > 0 && own[0].Conclusion == "success"
	others, err := gh.OtherChecks(ctx, fix.Commit)
	if err != nil {
		return checks, fmt.Errorf("read the other checks: %w", err)
	}
	for _, check := range others {
		if check.State == github.CheckPending {
			checks.Pending = append(checks.Pending, check.Name)
		} else if check.State != github.CheckPassed {
			checks.Failed = append(checks.Failed, check.Name)
		}
	}
	return checks, nil
}

// merge leaves the ledger's line to the next run, which learns of the merge from the thread, as it would after a crash.
func (r *run) merge(ctx context.Context, gh github.Repo, t *tx) error {
	f := t.Finding
	_, err := gh.SquashMerge(t.held, f.Fix.Pull.Number, github.Squash{HeadSHA: f.Fix.Commit, Title: render.FixTitle(f), Message: render.FixCredit(f)})
	switch {
	case err == nil:
		return r.reread(ctx, t)
	case !errors.Is(err, github.ErrNotMergeable) && !errors.Is(err, github.ErrHeadMoved):
		return fmt.Errorf("merge its pull request: %w", err)
	}
	refusal := err
	if _, err := r.Reviews.Reread(ctx, t.repo.ID, f.Fix.Pull.Number, nil); err != nil {
		return err
	}
	_, err = r.record(ctx, func(t *tx) error {
		v, _, err := r.judge(ctx, t)
		if v.merge { // the thread does not explain it
			t.Leave(refusal.Error())
		}
		return err
	})
	return err
}

// reread tells the thread what GitHub says now, and has the job run again on that.
func (r *run) reread(ctx context.Context, t *tx) error {
	if _, err := r.Reviews.Reread(ctx, t.repo.ID, t.Finding.Fix.Pull.Number, nil); err != nil {
		return err
	}
	return jobs.After(time.Second)
}
