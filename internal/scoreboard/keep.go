package scoreboard

import (
	"context"
	"fmt"
	"strconv"

	"github.com/conclave/conclave/internal/jobs"
	"github.com/conclave/conclave/internal/repos"
	"github.com/conclave/conclave/internal/reviews"
	"github.com/conclave/conclave/internal/store"
)

// Service is safe for concurrent use.
type Service struct {
	Store   store.Store
	Repos   *repos.Service
	Reviews *reviews.Service
}

// Key is that of what a thread has contributed to the sums.
func Key(threadID string) string { return reviews.Key(threadID) + "/score" }

// monthKey is the key of the sheet that holds a day: a repository's, or for 0 that of all.
func monthKey(repoID int64, day string) string {
	return "scores/" + strconv.FormatInt(repoID, 10) + "/" + day[:len("2006-01")]
}

// Queues has one worker, since every job writes the sheet of all repositories.
func (s *Service) Queues() []jobs.Queue {
	return []jobs.Queue{{Name: jobs.Scores, Workers: 1, Handle: func(ctx context.Context, job *jobs.Job) error {
		return store.Retry(ctx, func() error { return s.count(ctx, job) })
	}}}
}

func (s *Service) count(ctx context.Context, job *jobs.Job) error {
	key := Key(job.Key)
	counted, version, err := store.Load[sheet](ctx, s.Store, key)
	if err != nil {
		return fmt.Errorf("read %s: %w", key, err)
	}
	found, err := s.Reviews.Load(ctx, job.Key)
	if err != nil || len(found) == 0 {
		return err
	}
	j, c := found[0], &store.Commit{}
	now, difference := contribution(j.Thread, j.Gate.Findings), sheet{}
	difference.merge(now, 1)
	difference.merge(counted, -1)
	j.Guard(c)
	c.Expect(key, version)
	if err := c.Save(key, now); err != nil {
		return err
	}
	if err := s.apply(ctx, c, j.Pull.RepoID, difference); err != nil {
		return err
	}
	job.Finish(c)
	if err := s.Store.Commit(ctx, c); err != nil {
		return fmt.Errorf("count thread %s: %w", job.Key, err)
	}
	return nil
}

func (s *Service) apply(ctx context.Context, c *store.Commit, repoID int64, difference sheet) error {
	months := map[string]sheet{}
	for day, families := range difference {
		for _, key := range []string{monthKey(0, day), monthKey(repoID, day)} {
			if months[key] == nil {
				months[key] = sheet{}
			}
			months[key].merge(sheet{day: families}, 1)
		}
	}
	for key, sums := range months {
		stored, version, err := store.Load[sheet](ctx, s.Store, key)
		if err != nil {
			return fmt.Errorf("read %s: %w", key, err)
		}
		sums.merge(stored, 1)
		c.Expect(key, version)
		if err := c.Save(key, sums); err != nil {
			return err
		}
	}
	return nil
}
