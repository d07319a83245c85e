package api

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"

	"github.com/conclave/conclave/internal/jobs"
	"github.com/conclave/conclave/internal/journal"
	"github.com/conclave/conclave/internal/wire"
	"github.com/conclave/conclave/thread"
)

func (a *API) serverOperations() []*operation {
	return []*operation{
		defineStream(spec{
			name: "follow_events", method: http.MethodGet, path: "/v1/events",
			summary: "Follow what happens in your scope, as server-sent events. Resume with the Last-Event-ID header; " +
				"a reset event says that some were missed.",
		}, "text/event-stream", a.followEvents),

		define(spec{
			name: "audit", method: http.MethodGet, path: "/v1/audit",
			summary: "Check every hash chain, as an admin over the server.",
		}, func(ctx context.Context, c call, _ nothing) (*wire.Audit, error) {
			if err := c.caller.RequireServerAdmin(); err != nil {
				return nil, err
			}
			return journal.Verify(ctx, a.Store)
		}),

		define(spec{
			name: "list_parked", method: http.MethodGet, path: "/v1/parked",
			summary: "List the deliveries and comments that kept failing, as an admin over the server.",
		}, a.listParked),

		define(spec{
			name: "retry_parked", method: http.MethodPost, path: "/v1/parked/{id}/retry",
			summary: "Run a parked job again, as an admin over the server.",
		}, a.retryParked),
	}
}

func (a *API) followEvents(w http.ResponseWriter, r *http.Request, _ call) error {
	token := tokenOf(r, bearer)
	return a.Feed.Serve(w, r, func(ctx context.Context) (func(string) bool, error) {
		caller, err := a.Roster.Authenticate(ctx, token)
		if err != nil {
			return nil, err
		}
		return caller.Covers, nil
	})
}

// parkedJobs is a page of parked jobs, oldest first.
type parkedJobs struct {
	Parked     []jobs.ParkedJob `json:"parked"`
	NextCursor *string          `json:"next_cursor"`
}

func (a *API) listParked(ctx context.Context, c call, page wire.Page) (*parkedJobs, error) {
	size, err := page.Size()
	if err := cmp.Or(c.caller.RequireServerAdmin(), err); err != nil {
		return nil, err
	}
	var parked []jobs.ParkedJob
	for _, queue := range jobs.Queues {
		some, err := jobs.Parked(ctx, a.Store, queue, page.Cursor, size+1)
		if err != nil {
			return nil, err
		}
		parked = append(parked, some...)
	}
	slices.SortFunc(parked, func(a, b jobs.ParkedJob) int { return cmp.Compare(a.ID, b.ID) })
	answer := &parkedJobs{Parked: append([]jobs.ParkedJob{}, parked[:min(len(parked), size)]...)}
	if len(parked) > size {
		answer.NextCursor = &parked[size-1].ID
	}
	return answer, nil
}

func (a *API) retryParked(ctx context.Context, c call, _ nothing) (*nothing, error) {
	if err := c.caller.RequireServerAdmin(); err != nil {
		return nil, err
	}
	for _, queue := range jobs.Queues {
		if err := jobs.Unpark(ctx, a.Store, queue, c.id()); !errors.Is(err, jobs.ErrNotParked) {
			return nil, err
		}
	}
	return nil, thread.Refuse(thread.NotFound, "no parked job has that id; GET /v1/parked lists them")
}
