package publish

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/conclave/conclave/internal/github"
	"github.com/conclave/conclave/internal/jobs"
	"github.com/conclave/conclave/internal/repos"
	"github.com/conclave/conclave/internal/reviews"
	"github.com/conclave/conclave/internal/store"
)

const haltPoll = 2 * time.Second

// check is the job of one reviews.Commit.
func (p *Publisher) check(ctx context.Context, job *jobs.Job) error {
	if job.Key == jobs.Everything {
		return p.doubtAll(ctx)
	}
	digits, sha, _ := strings.Cut(job.Key, "/")
	repoID, err := strconv.ParseInt(digits, 10, 64)
	if err != nil {
		return fmt.Errorf("read the job's key: %w", err)
	}
	return store.Retry(ctx, func() error {
		repo, err := p.Repos.Get(ctx, repoID)
		if err != nil || repo == nil || repo.Gone { // getting it back leaves a new job
			return err
		}
		run := &run{store: p.Store, job: job, recent: &p.recent, github: p.Repos.GitHub(repo), sha: sha}
		if err := run.load(ctx); err != nil {
			return err
		}
		threads, err := p.Reviews.OnCommit(ctx, job.Key)
		if err != nil {
			return err
		}
		err = p.reconcile(ctx, repo, run, threads)
		switch {
		case errors.Is(err, github.ErrInvalid) && run.last.Conclusion != success && !slices.ContainsFunc(threads, couldMerge):
			p.Reviews.Log.WarnContext(ctx, "a check is left as it is", "commit", job.Key, "error", err) // the commit may be gone
			return nil
		case err == nil && !run.last.LookAgain.IsZero():
			return jobs.After(run.last.LookAgain.Sub(p.Store.Now()) + time.Second)
		}
		return err
	})
}

func (p *Publisher) reconcile(ctx context.Context, repo *repos.Repo, run *run, threads []*reviews.Judged) error {
	w, err := p.want(ctx, threads, &run.last)
	if err != nil {
		return err
	}
	// Every write is guarded: a replica that finds a later state already showing leaves no job to undo this one.
	guards := &store.Commit{}
	for _, j := range threads {
		j.Guard(guards)
	}
	group, err := p.loadGroup(ctx, run.job.Key, guards)
	if err != nil {
		return err
	}
	// A pull request whose head is a group's commit shares its check, and must not inherit its success.
	if verdict := p.wantOfGroup(group); verdict != nil && (verdict.Conclusion != success || !slices.ContainsFunc(threads, couldMerge)) {
		w = verdict
	}
	switch {
	case w == nil:
		return nil
	case w.halted:
		return cmp.Or(run.explain(ctx, w, guards), jobs.After(haltPoll))
	case run.shows(w):
		return nil
	case p.Paced && run.onlyProgress(w):
		if err := spendOnProgress(ctx, p.Store, repo.Installation); err != nil {
			return err
		}
	case w.Conclusion == success:
		if err = p.confirm(ctx, repo, run.sha, threads, guards); err == nil {
			err = p.confirmGroup(ctx, repo, group, guards)
		}
		if github.Failed(err) && run.job.Attempt >= reviews.Hiccup {
			w.unconfirmed(err)
			return errors.Join(err, run.explain(ctx, w, guards))
		}
		if err != nil {
			return err
		}
	}
	return run.write(ctx, w, guards, run.last.LookAgain.IsZero())
}

// explain shows why a success is held back, and leaves the job open.
func (r *run) explain(ctx context.Context, w *wanted, guards *store.Commit) error {
	if r.last.Conclusion == success || r.shows(w) || !r.last.exists() && w.silent {
		return nil
	}
	return r.write(ctx, w, guards, false)
}
