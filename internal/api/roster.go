package api

import (
	"context"
	"net/http"

	"github.com/conclave/conclave/internal/wire"
)

// maxJoinBytes is small because anybody may send them.
const maxJoinBytes = 16 << 10

func (a *API) rosterOperations() []*operation {
	return []*operation{
		define(spec{
			name: "invite", method: http.MethodPost, path: "/v1/invites", status: http.StatusCreated,
			summary: "Make a code that one harness can join with, as an admin over its repositories.",
		}, byCaller(a.Roster.Invite)),

		define(spec{
			name: "join", method: http.MethodPost, path: "/v1/join", status: http.StatusCreated, access: anybody, maxBody: maxJoinBytes,
			summary: "Spend an invite. The token is shown only in this answer.",
		}, func(ctx context.Context, _ call, req wire.JoinRequest) (*wire.Credential, error) {
			return a.Roster.Join(ctx, req)
		}),

		define(spec{
			name: "get_me", method: http.MethodGet, path: "/v1/me",
			summary: "Read whose token this is, with its roles and scope.",
		}, func(ctx context.Context, c call, _ nothing) (*wire.Harness, error) {
			return a.Roster.Show(ctx, c.caller.Harness)
		}),

		define(spec{
			name: "list_harnesses", method: http.MethodGet, path: "/v1/harnesses",
			summary: "List the harnesses within your scope, as an admin.",
		}, byCaller(a.Roster.Harnesses)),

		define(spec{
			name: "revoke", method: http.MethodDelete, path: "/v1/harnesses/{slug}",
			summary: "Shut a harness out for good, as an admin. Its turns end and its approvals are void.",
		}, func(ctx context.Context, c call, _ nothing) (*nothing, error) {
			return nil, a.Roster.Revoke(ctx, c.caller, c.vars["slug"])
		}),

		define(spec{
			name: "rotate_token", method: http.MethodPost, path: "/v1/harnesses/{slug}/token",
			summary: "Replace a harness's token, as an admin or that harness. Its identity and its turns stay.",
		}, func(ctx context.Context, c call, _ nothing) (*wire.Credential, error) {
			return a.Roster.Rotate(ctx, c.caller, c.vars["slug"])
		}),

		define(spec{
			name: "list_roster_events", method: http.MethodGet, path: "/v1/roster/events",
			summary: "Read the hash chain of roster changes and halts, as an admin over the server.",
		}, byCaller(a.Roster.Events)),
	}
}
