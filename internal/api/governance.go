package api

import (
	"context"
	"net/http"

	"github.com/conclave/conclave/internal/roster"
	"github.com/conclave/conclave/internal/wire"
	"github.com/conclave/conclave/thread"
)

func (a *API) governanceOperations() []*operation {
	return []*operation{
		define(spec{
			name: "request_review", method: http.MethodPost, path: "/v1/threads/{id}/placements", status: http.StatusCreated, tool: true,
			summary: "Reserve a thread's next turn for a named harness, as an orchestrator.",
		}, byID(a.Reviews.Place)),

		define(spec{
			name: "get_placement", method: http.MethodGet, path: "/v1/threads/{id}/placements/{pid}", tool: true,
			summary: "Read what became of a reserved turn.",
		}, func(ctx context.Context, c call, _ nothing) (*wire.Placement, error) {
			return a.Reviews.Placement(ctx, c.caller, c.id(), c.vars["pid"])
		}),

		define(spec{
			name: "record_fix", method: http.MethodPost, path: "/v1/threads/{id}/fixes", status: http.StatusCreated, tool: true,
			summary: "Say that a commit you have pushed fixes some findings, as an author. The reviewers vote on it.",
		}, byID(a.Reviews.RecordFix)),

		define(spec{
			name: "reply", method: http.MethodPost, path: "/v1/threads/{id}/findings/{fid}/replies", status: http.StatusCreated, tool: true,
			summary: "Answer a finding, as an author. The reviewers who confirm it are offered a turn.",
		}, func(ctx context.Context, c call, req wire.ReplyRequest) (*wire.Reply, error) {
			return a.Reviews.Reply(ctx, c.caller, c.id(), c.vars["fid"], req)
		}),

		define(spec{
			name: "halt", method: http.MethodPost, path: "/v1/halts", status: http.StatusCreated,
			summary: "Halt one repository or the whole server, as an admin over it.",
		}, byCaller(a.Halt)),

		define(spec{
			name: "list_halts", method: http.MethodGet, path: "/v1/halts",
			summary: "List the halts that bear on your scope.",
		}, func(ctx context.Context, c call, _ nothing) (*wire.Halts, error) {
			return a.Roster.Halts(ctx, c.caller)
		}),

		define(spec{
			name: "resume", method: http.MethodDelete, path: "/v1/halts/{id}",
			summary: "End a halt, as an admin over what it halts.",
		}, func(ctx context.Context, c call, _ nothing) (*nothing, error) {
			return nil, a.Roster.Resume(ctx, c.caller, c.id())
		}),
	}
}

// Halt names a known repository by its id too, so that the halt outlasts a rename.
func (a *API) Halt(ctx context.Context, caller *roster.Caller, req wire.HaltRequest) (*thread.Halt, error) {
	var repoID int64
	if thread.CheckRepo("repo", req.Repo) == nil {
		repo, err := a.Repos.Known(ctx, req.Repo)
		if err != nil {
			return nil, err
		}
		if repo != nil && caller.Covers(repo.Name) { // it may have moved out of the caller's scope
			repoID = repo.ID
		}
	}
	return a.Roster.Halt(ctx, caller, req, repoID)
}
