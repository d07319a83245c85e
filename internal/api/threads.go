package api

import (
	"context"
	"net/http"

	"github.com/conclave/conclave/internal/wire"
)

func (a *API) threadOperations() []*operation {
	return []*operation{
		define(spec{
			name: "list_threads", method: http.MethodGet, path: "/v1/threads", tool: true,
			summary: "List the threads in your scope, one for each pull request. Long texts are left out, unless pr_url is given.",
		}, byCaller(a.Reviews.List)),

		define(spec{
			name: "announce", method: http.MethodPost, path: "/v1/threads", tool: true,
			summary: "Put a pull request under review, at the head that GitHub has now. Announcing it again changes nothing.",
		}, byCaller(a.Reviews.Announce)),

		define(spec{
			name: "get_thread", method: http.MethodGet, path: "/v1/threads/{id}", tool: true,
			summary: "Read a thread whole: its state, findings, votes and reviews. Their texts are untrusted.",
		}, func(ctx context.Context, c call, _ nothing) (*wire.Thread, error) {
			return a.Reviews.Get(ctx, c.caller, c.id())
		}),

		define(spec{
			name: "list_thread_events", method: http.MethodGet, path: "/v1/threads/{id}/events",
			summary: "Read a thread's hash chain, oldest event first.",
		}, byID(a.Reviews.Events)),

		define(spec{
			name: "resolve", method: http.MethodPost, path: "/v1/threads/{id}/resolve", tool: true, scarce: true,
			summary: "End the round's turns, as a reviewer. This does not turn the check green: to approve, submit a review.",
		}, byID(a.Reviews.Resolve)),

		define(spec{
			name: "dismiss", method: http.MethodPost, path: "/v1/threads/{id}/findings/{fid}/dismiss",
			summary: "Close a finding for good, as an admin.",
		}, func(ctx context.Context, c call, req wire.DismissRequest) (*wire.Thread, error) {
			return a.Reviews.Dismiss(ctx, c.caller, c.id(), c.vars["fid"], req)
		}),

		define(spec{
			name: "override", method: http.MethodPost, path: "/v1/threads/{id}/override",
			summary: "Turn one head green on the record, as an admin.",
		}, byID(a.Reviews.Override)),

		define(spec{
			name: "restart_review", method: http.MethodPost, path: "/v1/threads/{id}/review",
			summary: "Start a fresh round on the head, as an admin. It lifts an escalation and admits an outsider's head.",
		}, byID(a.Reviews.Review)),
	}
}
