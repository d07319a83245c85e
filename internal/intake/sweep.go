package intake

import (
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
	"github.com/conclave/conclave/internal/store"
)

// A sweep fans out from the App to its installations to their repositories, each a job that fails alone. These are
// the keys of those jobs and, after "sweep/", of what each remembers.
const (
	sweepApp          = "app"
	sweepInstallation = "installation"
	sweepRepo         = "repo"
	sweepGrant        = "grant"
)

func sweepKey(level string, id int64) string { return level + "/" + strconv.FormatInt(id, 10) }

func installationSweep(id int64, now time.Time) store.Entry {
	return jobs.Mark(jobs.Sweep, repos.Group(id), sweepKey(sweepInstallation, id), now)
}

// StartSweeping asks for a sweep now, which makes up for the time in which the server was down. Each sets the next.
func (in *Intake) StartSweeping(ctx context.Context) error {
	return in.Store.Commit(ctx, &store.Commit{Adds: []store.Entry{jobs.Mark(jobs.Sweep, "", sweepApp, in.Store.Now())}})
}

func (in *Intake) sweep(ctx context.Context, job *jobs.Job) error {
	level, digits, _ := strings.Cut(job.Key, "/")
	id, _ := strconv.ParseInt(digits, 10, 64) // the App has none
	switch level {
	case sweepInstallation:
		return in.sweepInstallation(ctx, id)
	case sweepGrant:
		return in.regrant(ctx, id)
	case sweepRepo:
		return in.sweepRepo(ctx, id)
	}
	return in.sweepApp(ctx)
}

type appMemory struct {
	Next          time.Time `json:"next"`
	Installations []int64   `json:"installations,omitempty"`
	// Accepted has each installation's permissions, to tell when they change.
	Accepted map[int64]string `json:"accepted,omitempty"`
}

// sweepApp replaces the one timer for the next sweep, so that replicas and restarts do not multiply the sweeps.
func (in *Intake) sweepApp(ctx context.Context) error {
	installations, failed := in.GitHub.Installations(ctx)
	err := store.Edit(ctx, in.Store, "sweep/"+sweepApp, func(m *appMemory, c *store.Commit) error {
		now := in.Store.Now()
		if !m.Next.IsZero() {
			c.Remove(jobs.Timer(jobs.Sweep, "", sweepApp, m.Next))
		}
		m.Next = now.Add(in.SweepEvery)
		c.Add(jobs.Timer(jobs.Sweep, "", sweepApp, m.Next))
		if failed == nil {
			for _, id := range m.replace(installations) {
				c.Add(installationSweep(id, now))
			}
			for _, id := range m.regranted(installations) {
				c.Add(regrants(id, now)...)
			}
		}
		return nil
	})
	return errors.Join(failed, err)
}

// replace remembers the active installations, and lists those to sweep. One that has gone gets a last sweep, which
// closes its threads.
func (m *appMemory) replace(installations []github.Installation) []int64 {
	before := m.Installations
	m.Installations = nil
	for _, installation := range installations {
		if !installation.Suspended {
			m.Installations = append(m.Installations, installation.ID)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(before, m.Installations))))
}

// regranted remembers the installations' permissions, and lists those whose permissions have changed.
func (m *appMemory) regranted(installations []github.Installation) (changed []int64) {
	before := m.Accepted
	m.Accepted = map[int64]string{}
	for _, installation := range installations {
		id := installation.ID
		m.Accepted[id] = fmt.Sprint(installation.Permissions)
		if was, known := before[id]; known && was != m.Accepted[id] {
			changed = append(changed, id)
		}
	}
	return changed
}

type installationMemory struct {
	// ListedAt is when its repositories were last listed: one that was not among them has been added since.
	ListedAt time.Time `json:"listed_at"`
}

func (in *Intake) sweepInstallation(ctx context.Context, id int64) error {
	began := in.Store.Now()
	listed, err := in.GitHub.Repositories(ctx, id)
	if err != nil && !repos.LostAccess(err) {
		return fmt.Errorf("list the repositories of installation %d: %w", id, err)
	}
	covered := map[int64]bool{}
	for _, info := range listed {
		if _, err := in.Repos.Seen(ctx, repos.FactsOf(id, info)); err != nil {
			return err
		}
		covered[info.ID] = true
	}
	for known, err := range in.Repos.Installed(ctx, id) {
		if err == nil && !covered[known.ID] {
			_, err = in.Repos.Verify(ctx, known.ID, known.Name)
		}
		if err != nil {
			return err
		}
	}
	if len(listed) == 0 {
		return nil
	}
	return store.Edit(ctx, in.Store, "sweep/"+sweepKey(sweepInstallation, id), func(m *installationMemory, c *store.Commit) error {
		if err := in.sweepAll(ctx, c, id, listed, m.ListedAt); err != nil {
			return err
		}
		m.ListedAt = began
		return nil
	})
}

// sweepAll asks for a sweep of each repository. A new one's starts from when the App can have got it.
func (in *Intake) sweepAll(ctx context.Context, c *store.Commit, installation int64, listed []github.RepoInfo, since time.Time) error {
	if since.IsZero() {
		all, err := in.GitHub.Installations(ctx)
		i := slices.IndexFunc(all, func(one github.Installation) bool { return one.ID == installation })
		if err != nil || i < 0 {
			return err
		}
		since = all[i].CreatedAt
	}
	listed = slices.DeleteFunc(slices.Clone(listed), func(info github.RepoInfo) bool { return info.Archived })
	keys := make([]string, len(listed))
	for i, info := range listed {
		keys[i] = "sweep/" + sweepKey(sweepRepo, info.ID)
	}
	memories, err := in.Store.Get(ctx, keys...)
	if err != nil {
		return err
	}
	for i, info := range listed {
		if memories[i].Version == 0 {
			c.Expect(keys[i], 0)
			if err := c.Save(keys[i], repoMemory{Since: since.Truncate(time.Second)}); err != nil {
				return err
			}
		}
		c.Add(jobs.Mark(jobs.Sweep, repos.Group(installation), sweepKey(sweepRepo, info.ID), in.Store.Now()))
	}
	return nil
}
