package reviews

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"strconv"
	"strings"

	"github.com/conclave/conclave/consensus"
	"github.com/conclave/conclave/internal/github"
	"github.com/conclave/conclave/internal/jobs"
	"github.com/conclave/conclave/internal/repos"
	"github.com/conclave/conclave/internal/store"
	"github.com/conclave/conclave/thread"
)

// baseJob, followed by a thread's id, is the job in jobs.Refresh that has its merge base read, or read again.
const baseJob = "base/"

func (s *Service) baseMark(installation int64, id string) store.Entry {
	return jobs.Mark(jobs.Refresh, repos.Group(installation), baseJob+id, s.Store.Now())
}

func basePrefix(repoID int64, branch string) string {
	return strconv.FormatInt(repoID, 10) + " " + branch + " "
}

// fromBase asks about a round's change. Until its merge base is known, that goes by the base branch as it is now: the
// tip in GitHub's account of a pull request may since have been taken off the branch, and with it commits of the head.
func fromBase[T any](round *thread.Round, ask func(base string) (T, error)) (T, error) {
	if round.MergeBase == "" {
		if answer, err := ask(github.BranchRef(round.BaseRef)); !errors.Is(err, github.ErrNotFound) { // else renamed or deleted
			return answer, err
		}
	}
	return ask(round.Base())
}

// pin reads the round's merge base, unless it is known.
func (s *Service) pin(ctx context.Context, tx *Tx) error {
	round := tx.Current()
	if round.MergeBase != "" {
		return nil
	}
	common, err := fromBase(round, func(base string) (string, error) { return s.repoOf(&tx.Pull).MergeBase(ctx, base, round.HeadSHA) })
	if err != nil {
		return fmt.Errorf("find the merge base of %s: %w", tx.ID(), err)
	}
	round.MergeBase, tx.Obstacle, tx.Now = common, "", s.Store.Now()
	return nil
}

// keepPinning leaves a merge base that a claim could not read to a job, which says so on the check if it fails too.
func (s *Service) keepPinning(ctx context.Context, tx *Tx) {
	mark := s.baseMark(tx.Pull.Installation, tx.ID())
	_ = s.Store.Commit(ctx, &store.Commit{Adds: []store.Entry{mark}}) // failing that, the next claim tries
}

// followBase starts a new round if the base branch has lost the merge base. The pull request then brings in commits
// that were in no reviewer's diff.
func (s *Service) followBase(ctx context.Context, tx *Tx) error {
	round := tx.Current()
	if round.MergeBase == "" || tx.Pull.Closed || tx.Uninstalled {
		return nil
	}
	kept, err := s.repoOf(&tx.Pull).Contains(ctx, github.BranchRef(round.BaseRef), round.MergeBase)
	switch tx.Now = s.Store.Now(); {
	case errors.Is(err, github.ErrNotFound): // it cannot be merged into that branch
	case err != nil:
		return fmt.Errorf("compare %s with its base branch: %w", tx.ID(), err)
	case !kept:
		consensus.LoseBase(tx.Thread, tx.Now)
	}
	return nil
}

// readBase is the baseJob. A round that it starts gets its terms from a job of its own.
func (s *Service) readBase(ctx context.Context, job *jobs.Job, id string) error {
	var unread error
	_, err := s.Update(ctx, nil, id, func(tx *Tx) error {
		switch unread = nil; {
		case tx.Current().MergeBase != "":
			if err := s.followBase(ctx, tx); err == nil || job.Attempt < Hiccup {
				return err
			}
			consensus.LoseBase(tx.Thread, tx.Now) // a green that GitHub will not vouch for does not stand
		case consensus.Judge(tx.Thread, tx.Now).Offer(tx.Thread, tx.Now) != nil:
			if unread = s.pin(ctx, tx); unread != nil && job.Attempt >= Hiccup {
				consensus.Obstruct(tx.Thread, github.Cause(unread), tx.Now)
			}
		case tx.Terms.Read: // nobody needs the merge base now
			tx.Obstacle = ""
		}
		return nil
	})
	return errors.Join(unlessPruned(err), unread)
}

// BaseRewritten has the threads that rest on a branch look whether it has lost their merge base.
func (s *Service) BaseRewritten(ctx context.Context, repo *repos.Repo, branch string) error {
	prefix := basePrefix(repo.ID, branch)
	return s.fanOut(ctx, store.Prefixed(baseIndex, prefix), func(member string) store.Entry {
		return s.baseMark(repo.Installation, member[len(prefix):])
	})
}

// Bases lists the branches of a repository that hold the merge base of an open pull request, at one read each.
func (s *Service) Bases(ctx context.Context, repoID int64) iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		id := strconv.FormatInt(repoID, 10)
		for r := (store.Range{Index: baseIndex, After: id + " ", Before: id + "!", Limit: 1}); ; {
			members, err := s.Store.Range(ctx, r)
			if err != nil {
				yield("", fmt.Errorf("list the base branches of repository %d: %w", repoID, err))
			}
			if err != nil || len(members) == 0 {
				return
			}
			branch := strings.Split(members[0], " ")[1] // git allows no space in one
			if r.After = id + " " + branch + "!"; !yield(branch, nil) {
				return
			}
		}
	}
}
