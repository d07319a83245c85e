// Package app is the server as a whole: its settings, the wiring of its parts, and its start and stop.
package app

import (
	"context"
	"errors"
	"log/slog"

	"github.com/conclave/conclave/internal/feed"
	"github.com/conclave/conclave/internal/github"
	"github.com/conclave/conclave/internal/jobs"
	"github.com/conclave/conclave/internal/publish"
	"github.com/conclave/conclave/internal/store"
	"github.com/conclave/conclave/internal/turns"
	"github.com/conclave/conclave/internal/web"
)

// Server is a conclave that is listening, and serves once Run is called.
type Server struct {
	// URL is where it listens, and PublicURL where others reach it.
	URL, PublicURL string
	// NewAdminToken is set on the one start that made it.
	NewAdminToken string
	Store         store.Store
	Console       *web.Console

	log       *slog.Logger
	github    *github.App
	turns     *turns.Service
	feed      *feed.Feed
	publisher *publish.Publisher
	queues    []jobs.Queue
	listeners []listener
}

// New opens the store and the listeners. Run closes them.
func New(ctx context.Context, cfg *Config, version string, log *slog.Logger) (*Server, error) {
	opened, err := cfg.Store.Open(ctx, log)
	if err != nil {
		return nil, err
	}
	s := &Server{Store: opened, log: log}
	if err := s.assemble(ctx, cfg, version); err != nil {
		return nil, errors.Join(err, s.close())
	}
	return s, nil
}
