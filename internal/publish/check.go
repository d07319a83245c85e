package publish

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/conclave/conclave/consensus"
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
		run := &run{store: p.Store, job: job, github: p.Repos.GitHub(repo), sha: sha}
		if err := run.load(ctx); err != nil {
			return err
		}
		threads, err := p.Reviews.OnCommit(ctx, job.Key)
		if err != nil {
			return err
		}
		return p.reconcile(ctx, repo, run, threads)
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
		if run.last.Conclusion != success && !run.shows(w) && (run.last.exists() || !w.silent) {
			if err := run.write(ctx, w, guards, false); err != nil {
				return err
			}
		}
		return jobs.After(haltPoll)
	case run.shows(w):
		return nil
	case w.Conclusion == success:
		if err := p.confirm(ctx, repo, run.sha, threads); err != nil {
			return err
		}
		if err := p.confirmGroup(ctx, repo, group); err != nil {
			return err
		}
	}
	return run.write(ctx, w, guards, true)
}

var errMoved = errors.New("GitHub's pull requests on the commit differ from the threads, which have been read again")

// confirm checks, before a success, that GitHub's open pull requests on the commit are just as the threads know them.
func (p *Publisher) confirm(ctx context.Context, repo *repos.Repo, sha string, threads []*reviews.Judged) error {
	var doubted []int
	for _, j := range threads {
		if !j.Pull.Closed {
			doubted = append(doubted, j.Pull.Number)
		}
	}
	pulls, err := p.Repos.GitHub(repo).PullsOnCommit(ctx, sha, doubted)
	if err != nil {
		return fmt.Errorf("read the pull requests on %s: %w", sha, err)
	}
	for i := range pulls {
		pull := reviews.PullOf(&pulls[i])
		doubted = slices.DeleteFunc(doubted, func(number int) bool { return number == pull.Number })
		if !slices.ContainsFunc(threads, func(j *reviews.Judged) bool {
			return j.Pull.Number == pull.Number && consensus.SameStanding(&j.Pull, &pull)
		}) {
			doubted = append(doubted, pull.Number)
		}
	}
	if len(doubted) == 0 {
		return nil
	}
	for _, number := range doubted {
		if _, err := p.Reviews.Reread(ctx, repo.ID, number, nil); err != nil && !errors.Is(err, github.ErrNotFound) {
			return err
		}
	}
	return errMoved
}
