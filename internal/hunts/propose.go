package hunts

import (
	"context"
	"errors"
	"fmt"

	"github.com/conclave/conclave/internal/github"
	"github.com/conclave/conclave/internal/hunt"
	"github.com/conclave/conclave/internal/render"
	"github.com/conclave/conclave/internal/reviews"
	"github.com/conclave/conclave/internal/store"
	"github.com/conclave/conclave/thread"
)

// propose turns a fix's files into a commit, a branch and a pull request, each only if it is not there yet.
func (r *run) propose(ctx context.Context) error {
	t, err := r.intend(ctx, nil)
	if err != nil {
		return err
	}
	gh := r.Repos.GitHub(t.repo)
	pull, err := github.Pull{}, github.ErrNotFound
	if t.Finding.Fix.Commit != "" {
		pull, err = ownPull(t.held, gh, t.Finding)
	} else if err := r.commitFix(ctx, gh, t); err != nil {
		return err
	}
	if errors.Is(err, github.ErrNotFound) {
		pull, err = r.open(ctx, gh)
	}
	if err != nil {
		return err
	}
	if _, err := r.Reviews.Reread(ctx, t.repo.ID, pull.Number, nil); err != nil {
		return err
	}
	_, err = r.record(ctx, func(t *tx) error {
		t.Proposed(hunt.Link{Number: pull.Number, URL: pull.URL})
		return nil
	})
	return err
}

// commitFix stores whose work the commit is before any branch shows it.
func (r *run) commitFix(ctx context.Context, gh github.Repo, t *tx) error {
	f := t.Finding
	if t.Roster.IsRevoked(f.Fix.Fixer) { // a branch would run its code in CI
		return deadEndError{fmt.Errorf("its fixer, %s, was revoked before the fix was committed", f.Fix.Fixer)}
	}
	files, _, err := store.Load[[]hunt.File](ctx, r.Store, filesKey(f.ID))
	if err != nil {
		return fmt.Errorf("read the files of the fix: %w", err)
	}
	changes := make([]github.FileChange, len(files))
	for i, file := range files {
		changes[i] = github.FileChange(file)
	}
	sha, err := gh.CommitFiles(t.held, f.Fix.Parent, render.FixCommit(f), changes)
	if err != nil {
		return fmt.Errorf("commit the fix: %w", err)
	}
	_, err = r.intend(ctx, func(t *tx) error {
		t.Finding.Fix.Commit = sha
		t.extra.Deletes = append(t.extra.Deletes, filesKey(f.ID))
		hunted := reviews.Hunted{Origin: thread.Origin{Finding: f.ID, Fixer: f.Fix.Fixer}, Finding: f.Report}
		return t.extra.Save(reviews.OriginKey(reviews.Commit(f.RepoID, sha)), &hunted)
	})
	return err
}

// ownPull finds the pull request of an earlier try. The branch and the author tell it, as its text can be edited.
func ownPull(ctx context.Context, gh github.Repo, f *hunt.Finding) (github.Pull, error) {
	bot, err := gh.BotLogin(ctx)
	if err != nil {
		return github.Pull{}, fmt.Errorf("read the App's login: %w", err)
	}
	pull, err := gh.PullByBranch(ctx, f.Branch())
	switch {
	case err != nil:
		return pull, fmt.Errorf("look for its pull request: %w", err)
	case pull.Author.Login == bot:
		return pull, nil
	case pull.Open():
		return pull, deadEndError{fmt.Errorf("%s has opened pull request %d from its branch; close that, and retry", pull.Author.Login, pull.Number)}
	}
	return pull, github.ErrNotFound
}

func (r *run) open(ctx context.Context, gh github.Repo) (pull github.Pull, err error) {
	t, err := r.intend(ctx, nil)
	if err != nil {
		return pull, err
	}
	f := t.Finding
	tip, err := gh.BranchHead(t.held, f.Branch())
	if errors.Is(err, github.ErrNotFound) {
		tip, err = f.Fix.Commit, gh.CreateBranch(t.held, f.Branch(), f.Fix.Commit)
	}
	if err != nil {
		return pull, fmt.Errorf("create its branch: %w", err)
	}
	if tip != f.Fix.Commit {
		return pull, deadEndError{fmt.Errorf("its branch, %s, holds somebody else's commit; delete the branch, and retry", f.Branch())}
	}
	if t, err = r.intend(ctx, nil); err != nil {
		return pull, err
	}
	pull, err = gh.CreatePull(t.held, github.NewPull{
		Title: render.FixTitle(f), Body: marker.Mark(f.ID, render.FixPull(t.Hunt, f)), Head: f.Branch(), Base: f.Fix.Base,
	})
	if err != nil {
		return pull, fmt.Errorf("open its pull request: %w", err)
	}
	return pull, nil
}
