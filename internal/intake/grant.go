package intake

import (
	"context"
	"errors"
	"time"

	"github.com/conclave/conclave/internal/github"
	"github.com/conclave/conclave/internal/jobs"
	"github.com/conclave/conclave/internal/repos"
	"github.com/conclave/conclave/internal/store"
)

const parkedPage = 500

// regrants are the jobs that follow a change in what an installation may do. The second is for the work that the first
// sent to a replica which had yet to find out.
func regrants(id int64, now time.Time) []store.Entry {
	group, key := repos.Group(id), sweepKey(sweepGrant, id)
	return []store.Entry{jobs.Mark(jobs.Sweep, group, key, now), jobs.Mark(jobs.Sweep, group, key, now.Add(github.GrantLag))}
}

// regrant tries at once what may have failed for want of a permission or of access.
func (in *Intake) regrant(ctx context.Context, id int64) error {
	in.GitHub.RenewGrant(id)
	c, group := &store.Commit{}, repos.Group(id)
	err := jobs.Hasten(ctx, in.Store, c, group, jobs.Refresh, jobs.Checks, jobs.Comments)
	if err == nil && len(c.Adds) > 0 {
		err = in.Store.Commit(ctx, c)
	}
	return errors.Join(err, in.unparkComments(ctx, group))
}

func (in *Intake) unparkComments(ctx context.Context, group string) error {
	for after := ""; ; {
		parked, err := jobs.Parked(ctx, in.Store, jobs.Comments, after, parkedPage)
		if err != nil || len(parked) == 0 {
			return err
		}
		for _, job := range parked {
			if after = job.ID; job.Group != group {
				continue
			}
			if err := jobs.Unpark(ctx, in.Store, jobs.Comments, job.ID); err != nil && !errors.Is(err, jobs.ErrNotParked) {
				return err
			}
		}
	}
}
