package repos

import (
	"context"
	"fmt"
	"strconv"

	"github.com/conclave/conclave/internal/jobs"
	"github.com/conclave/conclave/internal/store"
)

// The jobs that a change leaves in jobs.Refresh, each followed by the repository's id.
const (
	ThreadsJob = "threads/" // its threads must look again
	PolicyJob  = "policy/"  // its policy file must be read
)

// Group is the job group of an installation's work, so that no installation delays another.
func Group(installation int64) string { return strconv.FormatInt(installation, 10) }

// change commits what edit does to a copy of the record, and returns the result.
func (s *Service) change(ctx context.Context, id int64, edit func(*Repo) error) (*Repo, error) {
	var result *Repo
	err := store.Retry(ctx, func() error {
		old, err := s.Get(ctx, id)
		if err != nil {
			return err
		}
		now := s.store.Now()
		if old == nil {
			old = &Repo{Facts: Facts{ID: id}}
		}
		next := *old
		if err := edit(&next); err != nil || next == *old {
			result = old
			return err
		}
		if old.version != 0 && (next.DefaultBranch != old.DefaultBranch || old.Gone && !next.Gone) {
			next.File.Current = false
		}
		c := &store.Commit{}
		old.Guard(c)
		c.Reindex(old.present(), next.present())
		c.Add(store.Entry{Index: nameIndex, Member: nameMember(next.Name, id)})
		for _, job := range next.jobsSince(old) {
			c.Add(jobs.Mark(jobs.Refresh, Group(next.Installation), job+strconv.FormatInt(id, 10), now))
		}
		if old.version != 0 && next.Facts != old.Facts {
			c.Add(jobs.Mark(jobs.Hunts, "", jobs.Everything, now))
		}
		if err := c.Save(key(id), &next); err != nil {
			return err
		}
		next.version, next.policy = c.ID(), s.defaults.under(next.File)
		result = &next
		return s.store.Commit(ctx, c)
	})
	if err != nil {
		return nil, fmt.Errorf("update repository %d: %w", id, err)
	}
	return result, nil
}

func (r *Repo) jobsSince(old *Repo) []string {
	var due []string
	if old.version != 0 && (r.Facts != old.Facts || r.File.Content != old.File.Content || r.File.Problem != old.File.Problem) {
		due = append(due, ThreadsJob)
	}
	if old.File.Current && !r.File.Current {
		due = append(due, PolicyJob)
	}
	return due
}
