package api

import (
	"context"
	"net/http"

	"github.com/conclave/conclave/internal/wire"
)

func (a *API) huntOperations() []*operation {
	return []*operation{
		define(spec{
			name: "start_hunt", method: http.MethodPost, path: "/v1/hunts", status: http.StatusCreated, tool: true,
			summary: "Have a repository's default branch searched for defects, as an orchestrator. Those that a validator confirms are filed as issues.",
		}, byCaller(a.Hunts.Start)),

		define(spec{
			name: "list_hunts", method: http.MethodGet, path: "/v1/hunts",
			summary: "List the hunts in your scope, newest first.",
		}, byCaller(a.Hunts.List)),

		define(spec{
			name: "get_hunt", method: http.MethodGet, path: "/v1/hunts/{id}",
			summary: "Read a hunt, with how many of its findings are at each stage.",
		}, func(ctx context.Context, c call, _ nothing) (*wire.Hunt, error) {
			return a.Hunts.Get(ctx, c.caller, c.id())
		}),

		define(spec{
			name: "list_hunt_findings", method: http.MethodGet, path: "/v1/hunts/{id}/findings",
			summary: "List one hunt's findings with their ledgers, in their hunter's order.",
		}, byID(a.Hunts.FindingsOf)),

		define(spec{
			name: "list_findings", method: http.MethodGet, path: "/v1/findings", tool: true,
			summary: "List the hunted findings in your scope with their ledgers, newest first. Their texts are untrusted.",
		}, byCaller(a.Hunts.Findings)),

		define(spec{
			name: "get_finding", method: http.MethodGet, path: "/v1/findings/{id}",
			summary: "Read a hunted finding with its ledger.",
		}, func(ctx context.Context, c call, _ nothing) (*wire.HuntFinding, error) {
			return a.Hunts.Finding(ctx, c.caller, c.id())
		}),

		define(spec{
			name: "retry_finding", method: http.MethodPost, path: "/v1/findings/{id}/retry",
			summary: "Take a finding that is an error back to the step that failed, as an admin.",
		}, func(ctx context.Context, c call, _ nothing) (*wire.HuntFinding, error) {
			return a.Hunts.Retry(ctx, c.caller, c.id())
		}),

		define(spec{
			name: "release_finding", method: http.MethodPost, path: "/v1/findings/{id}/release",
			summary: "Let a held security finding be filed in public, as an admin.",
		}, func(ctx context.Context, c call, _ nothing) (*wire.HuntFinding, error) {
			return a.Hunts.Release(ctx, c.caller, c.id())
		}),

		define(spec{
			name: "dismiss_hunted_finding", method: http.MethodPost, path: "/v1/findings/{id}/dismiss",
			summary: "Take a hunted finding off the list of those that need attention, as an admin. Its stage stays.",
		}, byID(a.Hunts.Dismiss)),
	}
}
