// Package intake is how conclave hears from GitHub: the durable inbox of webhook deliveries, what each means, and
// the sweep that finds what no delivery told.
//
// Deliveries repeat and come in any order, so handling one is safe to repeat. Each is retried alone, and one that
// keeps failing is parked, where an admin can see and retry it.
package intake

import (
	"context"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"strconv"
	"time"

	"github.com/conclave/conclave/internal/github"
	"github.com/conclave/conclave/internal/jobs"
	"github.com/conclave/conclave/internal/publish"
	"github.com/conclave/conclave/internal/repos"
	"github.com/conclave/conclave/internal/reviews"
	"github.com/conclave/conclave/internal/store"
	"github.com/conclave/conclave/webhook"
)

// parkAfter is about an hour of attempts.
const parkAfter = 20

// Intake is safe for concurrent use.
type Intake struct {
	Store     store.Store
	GitHub    *github.App
	Repos     *repos.Service
	Reviews   *reviews.Service
	Publisher *publish.Publisher
	Log       *slog.Logger
	// SweepEvery is how often GitHub is asked for what no delivery told.
	SweepEvery time.Duration

	burst burst
}

func deliveryKey(id string) string { return "inbox/" + id }

// Put stores a delivery, with the job that will handle it.
func (in *Intake) Put(ctx context.Context, d *webhook.Delivery) error {
	defer in.burst.store()()
	c := &store.Commit{}
	if err := in.enqueue(c, d); err != nil {
		return err
	}
	return in.Store.Commit(ctx, c)
}

// enqueue does not key a delivery by its GUID, which the signature does not cover.
func (in *Intake) enqueue(c *store.Commit, d *webhook.Delivery) error {
	now := in.Store.Now()
	id := store.Stamp(now) + strconv.FormatUint(rand.Uint64(), 36) //nolint:gosec // unique, not secret
	c.Add(jobs.Mark(jobs.Inbox, repos.Group(d.Installation), id, now))
	return c.Save(deliveryKey(id), d)
}

// Queues are the intake's jobs.
func (in *Intake) Queues() []jobs.Queue {
	return []jobs.Queue{
		{Name: jobs.Inbox, Workers: 128, PerGroup: 32, ParkAfter: parkAfter, Handle: in.deliver},
		{Name: jobs.Sweep, Workers: 16, PerGroup: 4, Handle: in.sweep},
	}
}

func (in *Intake) deliver(ctx context.Context, job *jobs.Job) error {
	in.burst.yield()
	d, version, err := store.Load[webhook.Delivery](ctx, in.Store, deliveryKey(job.Key))
	if err != nil || version == 0 {
		return err
	}
	err = in.handle(ctx, &d, func(c *store.Commit) {
		c.Deletes = append(c.Deletes, deliveryKey(job.Key))
		job.Finish(c)
	})
	if err != nil {
		return fmt.Errorf("handle delivery %s (%s.%s on %s): %w", d.GUID, d.Event, d.Action, d.Repo.FullName, err)
	}
	return nil
}
