package publish

import (
	"context"
	"fmt"
	"time"

	"github.com/conclave/conclave/consensus"
	"github.com/conclave/conclave/internal/jobs"
	"github.com/conclave/conclave/internal/repos"
	"github.com/conclave/conclave/internal/reviews"
	"github.com/conclave/conclave/internal/store"
)

// DoubtAll asks for every open pull request's check to be compared with GitHub's. A restored store needs it: GitHub
// shows what was written after the backup, too.
func DoubtAll(now time.Time) store.Entry { return jobs.Mark(jobs.Checks, "", jobs.Everything, now) }

func (p *Publisher) doubtAll(ctx context.Context) error {
	for _, state := range consensus.States {
		for j, err := range p.Reviews.InState(ctx, state) {
			if err == nil && !j.Pull.Closed {
				err = p.doubt(ctx, repos.Group(j.Pull.Installation), reviews.Commit(j.Pull.RepoID, j.Pull.HeadSHA))
			}
			if err != nil {
				return fmt.Errorf("have every check compared with GitHub's: %w", err)
			}
		}
	}
	return nil
}

// doubt has the next pass over a commit read from GitHub what shows there.
func (p *Publisher) doubt(ctx context.Context, group, commit string) error {
	return store.Edit(ctx, p.Store, reviews.CheckKey(commit), func(last *published, c *store.Commit) error {
		last.LookAgain = p.Store.Now()
		c.Add(jobs.Mark(jobs.Checks, group, commit, last.LookAgain))
		return nil
	})
}

// ForgetCommit adds to c the removal of what was published on a commit. The record of a success stays: should a new
// pull request come to that commit, it is what has the green taken back.
func ForgetCommit(ctx context.Context, s store.Store, c *store.Commit, commit string) error {
	key := reviews.CheckKey(commit)
	last, version, err := store.Load[published](ctx, s, key)
	if err != nil {
		return fmt.Errorf("read what was published on %s: %w", commit, err)
	}
	c.Deletes = append(c.Deletes, groupKey(commit))
	if last.Conclusion != success && !last.Unsure {
		c.Expect(key, version)
		c.Deletes = append(c.Deletes, key)
	}
	return nil
}

// ForgetThread adds to c the removal of the answers that a thread still owes.
func ForgetThread(ctx context.Context, s store.Store, c *store.Commit, id string) error {
	owed, err := s.Range(ctx, store.Prefixed(owedIndex, id+" "))
	for _, member := range owed {
		c.Remove(store.Entry{Index: owedIndex, Member: member})
	}
	return err
}
