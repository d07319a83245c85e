// Package intake is how conclave hears from GitHub: the durable inbox of webhook deliveries, and what each means.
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

	"github.com/conclave/conclave/internal/github"
	"github.com/conclave/conclave/internal/jobs"
	"github.com/conclave/conclave/internal/repos"
	"github.com/conclave/conclave/internal/reviews"
	"github.com/conclave/conclave/internal/store"
	"github.com/conclave/conclave/webhook"
)

// parkAfter is about an hour of attempts.
const parkAfter = 20

// Intake is safe for concurrent use.
type Intake struct {
	Store   store.Store
	GitHub  *github.App
	Repos   *repos.Service
	Reviews *reviews.Service
	Log     *slog.Logger
}

func deliveryKey(id string) string { return "inbox/" + id }

// Put stores a delivery, with the job that will handle it. Its key is not its GUID, which the signature does not cover.
func (in *Intake) Put(ctx context.Context, d *webhook.Delivery) error {
	now := in.Store.Now()
	id := store.Stamp(now) + strconv.FormatUint(rand.Uint64(), 36) //nolint:gosec // unique, not secret
	c := &store.Commit{}
	if err := c.Save(deliveryKey(id), d); err != nil {
		return err
	}
	c.Add(jobs.Mark(jobs.Inbox, repos.Group(d.Installation), id, now))
	return in.Store.Commit(ctx, c)
}

// Queues are the intake's jobs.
func (in *Intake) Queues() []jobs.Queue {
	return []jobs.Queue{{Name: jobs.Inbox, Workers: 128, PerGroup: 32, ParkAfter: parkAfter, Handle: in.deliver}}
}

func (in *Intake) deliver(ctx context.Context, job *jobs.Job) error {
	d, version, err := store.Load[webhook.Delivery](ctx, in.Store, deliveryKey(job.Key))
	if err != nil || version == 0 {
		return err
	}
	finish := func(c *store.Commit) {
		c.Deletes = append(c.Deletes, deliveryKey(job.Key))
		job.Finish(c)
	}
	if d.Pull != nil {
		err = in.pullChanged(ctx, &d, finish)
	} else {
		c := &store.Commit{}
		finish(c)
		err = in.Store.Commit(ctx, c)
	}
	if err != nil {
		return fmt.Errorf("handle delivery %s (%s.%s on %s): %w", d.GUID, d.Event, d.Action, d.Repo.FullName, err)
	}
	return nil
}
