// Package api is the server's face to programs: /v1, its OpenAPI document and MCP, all made from one table of
// operations.
//
// It authenticates, throttles, decodes and encodes; who may do what is decided by the use cases that it calls. Every
// failure is answered as application/problem+json, and says no more than its caller may know.
package api

import (
	"log/slog"
	"net/http"
	"slices"
	"time"

	"github.com/gorilla/mux"
	"github.com/prometheus/client_golang/prometheus"

	"github.com/conclave/conclave/internal/feed"
	"github.com/conclave/conclave/internal/github"
	"github.com/conclave/conclave/internal/hunts"
	"github.com/conclave/conclave/internal/repos"
	"github.com/conclave/conclave/internal/reviews"
	"github.com/conclave/conclave/internal/roster"
	"github.com/conclave/conclave/internal/store"
	"github.com/conclave/conclave/internal/turns"
	"github.com/conclave/conclave/thread"
)

// Deps is what an API is made of.
type Deps struct {
	Store   store.Store
	Roster  *roster.Service
	Repos   *repos.Service
	Turns   *turns.Service
	Reviews *reviews.Service
	Hunts   *hunts.Service
	Feed    *feed.Feed
	GitHub  *github.App
	Log     *slog.Logger
	Metrics prometheus.Registerer
	// RateLimit is the requests a second that one caller may make; 0 for no throttling.
	RateLimit int
	PublicURL string
	Version   string
	// Secrets are the server's own, which no request may put on the record.
	Secrets []string
}

// API is safe for concurrent use.
type API struct {
	Deps
	throttle    *throttle
	secrets     ownSecrets
	bodyTimeout time.Duration
}

// New makes an API.
func New(deps Deps) *API {
	return &API{Deps: deps, throttle: newThrottle(deps.RateLimit, deps.Metrics), secrets: spell(deps.Secrets), bodyTimeout: 30 * time.Second}
}

// operations is the whole table. Routes are tried in this order, so the busiest come first.
func (a *API) operations() []*operation {
	return slices.Concat(
		a.turnOperations(), a.threadOperations(), a.governanceOperations(), a.gitOperations(), a.huntOperations(), a.rosterOperations(),
		a.serverOperations(), a.upkeepOperations(),
	)
}

// Mount adds /v1, /openapi.json and /mcp, and has the router answer what it cannot route with a problem.
func (a *API) Mount(router *mux.Router) {
	operations := a.operations()
	paths := map[string]methods{}
	for _, op := range operations {
		if paths[op.path] == nil {
			paths[op.path] = methods{}
			router.Handle(op.path, paths[op.path])
		}
		paths[op.path][op.method] = a.handler(op)
	}
	router.Handle("/mcp", methods{http.MethodPost: a.mcpHandler(operations)})
	router.Handle("/openapi.json", methods{http.MethodGet: a.openAPIHandler(operations)})
	router.NotFoundHandler = refusing(thread.Refuse(thread.NotFound, "there is nothing at this path; /openapi.json lists the calls"))
	router.MethodNotAllowedHandler = refusing(thread.Refuse(methodNotAllowed, "this path does not take that method"))
}
