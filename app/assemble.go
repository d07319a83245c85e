package app

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/gorilla/mux"

	"github.com/conclave/conclave/internal/api"
	"github.com/conclave/conclave/internal/backup"
	"github.com/conclave/conclave/internal/feed"
	"github.com/conclave/conclave/internal/github"
	"github.com/conclave/conclave/internal/hunts"
	"github.com/conclave/conclave/internal/intake"
	"github.com/conclave/conclave/internal/publish"
	"github.com/conclave/conclave/internal/repos"
	"github.com/conclave/conclave/internal/reviews"
	"github.com/conclave/conclave/internal/roster"
	"github.com/conclave/conclave/internal/scoreboard"
	"github.com/conclave/conclave/internal/throttle"
	"github.com/conclave/conclave/internal/turns"
	"github.com/conclave/conclave/internal/web"
	"github.com/conclave/conclave/webhook"
)

const defaultMaxSteps = 60

func (s *Server) assemble(ctx context.Context, cfg *Config, version string) error {
	if err := backup.CheckWhole(ctx, s.Store); err != nil {
		return err
	}
	router, metrics := mux.NewRouter(), newMetrics()
	address, err := s.listen(ctx, "CONCLAVE_LISTEN", cfg.Listen, router)
	if err != nil {
		return err
	}
	s.URL = LocalURL(address.String())
	s.PublicURL = cmp.Or(cfg.PublicURL, s.URL)
	s.github, err = github.New(github.Config{
		URL: cfg.GitHubURL, AppID: cfg.AppID, PrivateKey: cfg.PrivateKey,
		Throttle: throttle.Shared{Store: s.Store}, Observe: metrics.countCall, Logger: s.log,
	})
	if err != nil {
		return err
	}

	rosters := roster.New(s.Store, cfg.AdminToken)
	repositories := repos.New(s.Store, s.github, cfg.Policy)
	s.feed = feed.New(s.Store)
	s.turns = turns.New(s.Store, rosters, turns.Limits{Lease: cfg.LockTTL, Budget: cfg.TurnBudget, MaxSteps: defaultMaxSteps}, s.log, metrics)
	threads := reviews.New(reviews.Deps{
		Store: s.Store, Roster: rosters, Repos: repositories, Turns: s.turns, GitHub: s.github, Log: s.log, Lease: cfg.LockTTL,
	})
	s.publisher = &publish.Publisher{
		Store: s.Store, Repos: repositories, Reviews: threads, PublicURL: s.PublicURL, Paced: s.github.WebURL() == DefaultGitHubURL,
	}
	inbox := &intake.Intake{
		Store: s.Store, GitHub: s.github, Repos: repositories, Reviews: threads, Publisher: s.publisher, Log: s.log, SweepEvery: cfg.SweepInterval,
	}
	scores := &scoreboard.Service{Store: s.Store, Repos: repositories, Reviews: threads}
	hunting := hunts.New(hunts.Deps{Store: s.Store, Roster: rosters, Repos: repositories, Turns: s.turns, Reviews: threads, GitHub: s.github})
	s.queues = slices.Concat(inbox.Queues(), threads.Queues(), hunting.Queues(), s.publisher.Queues(), scores.Queues())
	metrics.MustRegister(&stateCollector{store: s.Store, reviews: threads, turns: s.turns})

	calls := api.New(api.Deps{
		Store: s.Store, Roster: rosters, Repos: repositories, Turns: s.turns, Reviews: threads, Hunts: hunting, Feed: s.feed, GitHub: s.github,
		Log: s.log, Metrics: metrics, RateLimit: cfg.RateLimit, PublicURL: s.PublicURL, Version: version,
		Secrets: []string{cfg.AdminToken, cfg.WebhookSecret, cfg.ClientSecret},
	})
	router.Use(api.Observe(metrics, s.log))
	if cfg.WebhookSecret != "" {
		router.Handle("/webhook", webhook.Handler(cfg.WebhookSecret, inbox)).Methods("POST")
	}
	calls.Mount(router)
	s.mountHealth(router)
	if s.Console, err = web.New(calls, scores, cfg.ClientID, cfg.ClientSecret); err != nil {
		return err
	}
	s.Console.Mount(router)
	if cfg.MetricsListen == "" {
		router.Handle("/metrics", calls.Protect(metrics.handler())).Methods("GET")
	} else if _, err := s.listen(ctx, "CONCLAVE_METRICS_LISTEN", cfg.MetricsListen, metrics.alone(cfg.Profiling)); err != nil {
		return err
	}

	if err := cmp.Or(repositories.AdoptDefaults(ctx), inbox.StartSweeping(ctx)); err != nil {
		return fmt.Errorf("leave the first jobs: %w", err)
	}
	s.NewAdminToken, err = rosters.MakeAdminToken(ctx) // last, so that a failed start does not use up its one showing
	return err
}
