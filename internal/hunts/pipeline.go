package hunts

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/conclave/conclave/internal/hunt"
	"github.com/conclave/conclave/internal/jobs"
	"github.com/conclave/conclave/internal/store"
	"github.com/conclave/conclave/thread"
)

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
