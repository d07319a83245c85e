// Package testbed gives a test the real server, on either store, with githubsim as its GitHub, and harnesses that
// reach it over HTTP. Whatever fails in the set-up fails the test.
package testbed

import (
	"context"
	"errors"
	"log/slog"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/conclave/conclave/app"
	"github.com/conclave/conclave/internal/client"
	"github.com/conclave/conclave/internal/githubsim"
	"github.com/conclave/conclave/internal/githubsim/simtest"
	"github.com/conclave/conclave/internal/store/storetest"
)

// AdminToken is every test server's.
const AdminToken = "an-admin-token-for-the-tests-only" //nolint:gosec // it opens only a test's own server

// Options shape a Bed. The zero value is the embedded store, webhooks, the default policy and no rate limit.
type Options struct {
	Redis   bool
	Polling bool // no webhook secret; the sweep runs every second
	SignIn  bool // people can sign in to the console with GitHub
	Policy  string
	Files   githubsim.Files // of the repository's first commit
	// Tune changes the settings before each server starts.
	Tune func(*app.Settings)
}

// Bed is a server, a GitHub, and the repository acme/shop with the App installed.
type Bed struct {
	*Server
	Sim   *githubsim.Sim
	Repo  *githubsim.Repo
	Redis *storetest.RedisServer // nil on the embedded store

	tb      testing.TB
	options Options
	dataDir string
}

// Server is one running replica.
type Server struct {
	*app.Server
	Admin *client.Client
	// Stop shuts it down and waits for it. The test's end does so too.
	Stop func()

	sweepsOften bool // so that it may never be idle
}

// Start sets a Bed up. The server's first sweep is over when it returns, unless it sweeps every second.
func Start(tb testing.TB, options Options) *Bed {
	tb.Helper()
	b := Prepare(tb, options)
	b.Restart()
	return b
}

// Prepare is Start without a server, for a test that runs the program itself with Settings and Secrets.
func Prepare(tb testing.TB, options Options) *Bed {
	tb.Helper()
	b := &Bed{Sim: simtest.Start(tb), tb: tb, options: options, dataDir: tb.TempDir()}
	if options.Redis {
		b.Redis = storetest.StartRedis(tb)
	}
	var err error
	b.Repo, err = b.Sim.CreateRepo(githubsim.RepoOptions{Name: "acme/shop", Files: options.Files})
	simtest.OK(tb, err)
	return b
}

// Each runs test on a Bed of each store, as parallel subtests.
func Each(t *testing.T, options Options, test func(t *testing.T, b *Bed)) {
	t.Helper()
	for _, name := range []string{"bolt", "redis"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			options := options
			options.Redis = name == "redis"
			test(t, Start(t, options))
		})
	}
}

// Settings are those that a server on this Bed starts with.
func (b *Bed) Settings() app.Settings {
	settings := app.Settings{
		StoreSettings: app.StoreSettings{DataDir: b.dataDir}, Listen: "127.0.0.1:0", Policy: b.options.Policy, RateLimit: "0",
		GitHubURL: b.Sim.URL(), GitHubAppID: strconv.FormatInt(b.Sim.App().ID, 10),
	}
	if b.Redis != nil {
		settings.RedisURL = b.Redis.URL
	}
	if b.options.SignIn {
		settings.GitHubClientID = b.Sim.App().ClientID
	}
	if b.options.Polling {
		settings.SweepInterval = "1s"
	}
	if b.options.Tune != nil {
		b.options.Tune(&settings)
	}
	return settings
}

// Secrets are the variables that go with Settings.
func (b *Bed) Secrets() map[string]string {
	secrets := map[string]string{"CONCLAVE_ADMIN_TOKEN": AdminToken, "CONCLAVE_GITHUB_PRIVATE_KEY": string(b.Sim.App().PEM())}
	if !b.options.Polling {
		secrets["CONCLAVE_GITHUB_WEBHOOK_SECRET"] = b.Sim.App().WebhookSecret
	}
	if b.options.SignIn {
		secrets["CONCLAVE_GITHUB_CLIENT_SECRET"] = b.Sim.App().ClientSecret
	}
	return secrets
}

// Config is Settings and Secrets, checked, with time for Redis to answer on a busy machine.
func (b *Bed) Config() *app.Config {
	b.tb.Helper()
	settings, secrets := b.Settings(), b.Secrets()
	cfg, err := settings.Load(func(name string) string { return secrets[name] })
	simtest.OK(b.tb, err)
	cfg.Store.RedisTimeout = patience / 4
	return cfg
}

// Restart replaces the Bed's server with a new one on the same store, at a new address.
func (b *Bed) Restart() {
	b.tb.Helper()
	if b.Server != nil {
		b.Stop()
	}
	b.Server = b.launch()
	b.Sim.SetCallbackURLs(b.PublicURL + "/auth/callback")
	if !b.options.Polling {
		b.Sim.SetWebhookURL(b.URL + "/webhook")
	}
	b.awaitFirstSweep(b.Server)
}

// Replica starts one more server, which gets no deliveries. It takes Redis to run two at once.
func (b *Bed) Replica() *Server {
	b.tb.Helper()
	s := b.launch()
	b.awaitFirstSweep(s)
	return s
}

func (b *Bed) launch() *Server {
	b.tb.Helper()
	cfg := b.Config()
	ctx, cancel := context.WithCancel(context.Background())
	b.tb.Cleanup(cancel)
	var server *app.Server
	b.Eventually("its port is free", func() (err error) { // a child process that is just starting holds a closed listener open
		server, err = app.New(ctx, cfg, "test", slog.New(slog.NewTextHandler(b.tb.Output(), &slog.HandlerOptions{Level: slog.LevelWarn})))
		if !errors.Is(err, syscall.EADDRINUSE) {
			simtest.OK(b.tb, err)
		}
		return err
	})
	ended := make(chan error, 1)
	go func() { ended <- server.Run(ctx) }()
	s := &Server{Server: server, Admin: Client(b.tb, server.URL, AdminToken), Stop: sync.OnceFunc(func() {
		cancel()
		if err := <-ended; err != nil {
			b.tb.Errorf("the server ended with: %v", err)
		}
		connections.drop(strings.TrimPrefix(server.URL, "http://"))
	})}
	s.sweepsOften = cfg.SweepInterval <= time.Second
	b.tb.Cleanup(s.Stop)
	return s
}

// Client calls the server at url with a token.
func Client(tb testing.TB, url, token string) *client.Client {
	tb.Helper()
	c, err := client.New(url, token)
	simtest.OK(tb, err)
	return c
}
