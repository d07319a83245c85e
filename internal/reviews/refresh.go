package reviews

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/conclave/conclave/consensus"
	"github.com/conclave/conclave/internal/github"
	"github.com/conclave/conclave/internal/jobs"
	"github.com/conclave/conclave/internal/journal"
	"github.com/conclave/conclave/internal/repos"
	"github.com/conclave/conclave/internal/store"
)

const markBatch = 500

// Hiccup is how many failures of a job's reads pass without a word on the check. They take a few seconds.
const Hiccup = 2

// Queues are the jobs that keep threads current without any request.
func (s *Service) Queues() []jobs.Queue {
	return []jobs.Queue{
		{Name: jobs.Timers, Workers: 16, Handle: s.tick},
		{Name: jobs.Refresh, Workers: 32, PerGroup: 8, Handle: s.refresh},
	}
}

// tick stores what time has done to a thread.
func (s *Service) tick(ctx context.Context, job *jobs.Job) error {
	_, err := s.Update(ctx, nil, job.Key, func(*Tx) error { return nil })
	return unlessPruned(err)
}

func unlessPruned(err error) error {
	if errors.Is(err, ErrNoThread) {
		return nil
	}
	return err
}

func (s *Service) refresh(ctx context.Context, job *jobs.Job) error {
	if job.Key == jobs.Everything {
		return s.refreshAll(ctx)
	}
	if id, ok := strings.CutPrefix(job.Key, repos.ThreadsJob); ok {
		prefix := Key(id + "-")
		return s.fanOut(ctx, store.Prefixed(journal.Chains, prefix), func(key string) store.Entry {
			return jobs.Mark(jobs.Refresh, job.Group, key[len(keyPrefix):], s.Store.Now())
		})
	}
	if digits, ok := strings.CutPrefix(job.Key, repos.PolicyJob); ok {
		return s.readPolicy(ctx, digits)
	}
	if id, ok := strings.CutPrefix(job.Key, baseJob); ok {
		return s.readBase(ctx, job, id)
	}
	// What needs no call is stored even if a call fails: a revocation must not wait for GitHub.
	var unread error
	_, err := s.Update(ctx, nil, job.Key, func(tx *Tx) error {
		repo, err := s.knownRepo(ctx, tx.Pull.RepoID)
		if err != nil {
			return err
		}
		if unread = s.prepare(ctx, tx, repo); github.Failed(unread) && !tx.Terms.Read && job.Attempt >= Hiccup {
			consensus.Obstruct(tx.Thread, github.Cause(unread), tx.Now)
		}
		return nil
	})
	return errors.Join(unlessPruned(err), unread)
}

func (s *Service) readPolicy(ctx context.Context, digits string) error {
	id, err := strconv.ParseInt(digits, 10, 64)
	if err != nil {
		return err
	}
	repo, err := s.knownRepo(ctx, id)
	if err == nil && !repo.Gone {
		_, _, err = s.Repos.Policy(ctx, repo)
	}
	return err
}

// refreshAll starts with the green threads, whose checks a revocation may have to take back.
func (s *Service) refreshAll(ctx context.Context) error {
	for _, state := range []consensus.State{consensus.Resolved, consensus.Open, consensus.ChangesRequested, consensus.Escalated} {
		err := s.fanOut(ctx, store.Range{Index: stateIndex(state, 0)}, func(member string) store.Entry {
			return jobs.Mark(jobs.Refresh, "repo-"+strconv.FormatInt(listedRepo(member), 10), listedID(member), s.Store.Now())
		})
		if err != nil {
			return err
		}
	}
	return s.fanOut(ctx, store.Range{Index: dormantIndex}, func(id string) store.Entry {
		return jobs.Mark(jobs.Refresh, "", id, s.Store.Now())
	})
}

// fanOut leaves a job for each member, so that each thread fails and is retried alone.
func (s *Service) fanOut(ctx context.Context, r store.Range, mark func(member string) store.Entry) error {
	c := &store.Commit{}
	for member, err := range store.Members(ctx, s.Store, r) {
		if err == nil && len(c.Adds) == markBatch {
			err, c = s.Store.Commit(ctx, c), &store.Commit{}
		}
		if err != nil {
			return fmt.Errorf("refresh the threads in %s: %w", r.Index, err)
		}
		c.Add(mark(member))
	}
	if len(c.Adds) == 0 {
		return nil
	}
	return s.Store.Commit(ctx, c)
}
