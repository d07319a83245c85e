package app

import (
	"cmp"
	"crypto/rsa"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"time"

	"github.com/conclave/conclave/internal/github"
	"github.com/conclave/conclave/internal/repos"
)

// Settings is the server's configuration as it is typed. An empty value takes the default. Secrets are no flags,
// since other users can read a command line.
type Settings struct {
	StoreSettings
	Listen         string `env:"CONCLAVE_LISTEN" placeholder:"127.0.0.1:8080" help:"The address to listen on."`
	PublicURL      string `env:"CONCLAVE_PUBLIC_URL" placeholder:"URL" help:"Where people and harnesses reach the server; from the listen address unless set."`
	GitHubAppID    string `name:"github-app-id" env:"CONCLAVE_GITHUB_APP_ID" placeholder:"ID" help:"The GitHub App's id."`
	GitHubURL      string `name:"github-url" env:"CONCLAVE_GITHUB_URL" placeholder:"https://github.com" help:"Any other host is Enterprise Server."`
	GitHubClientID string `name:"github-client-id" env:"CONCLAVE_GITHUB_CLIENT_ID" placeholder:"ID" help:"The App's client id. With CONCLAVE_GITHUB_CLIENT_SECRET, people sign in to the console with GitHub."`
	LockTTL        string `env:"CONCLAVE_LOCK_TTL" placeholder:"15m" help:"How long a turn lasts without a heartbeat."`
	TurnBudget     string `env:"CONCLAVE_TURN_BUDGET" placeholder:"45m" help:"How long a turn lasts at most."`
	Policy         string `env:"CONCLAVE_POLICY" placeholder:"YAML" help:"The default policy of every repository."`
	PolicyFile     string `env:"CONCLAVE_POLICY_FILE" placeholder:"FILE" help:"A file that holds that policy."`
	SweepInterval  string `env:"CONCLAVE_SWEEP_INTERVAL" placeholder:"5m" help:"How often GitHub is asked for what no delivery told; 30s without a webhook secret."`
	RateLimit      string `env:"CONCLAVE_RATE_LIMIT" placeholder:"50" help:"Requests a second for each caller; 0 for no limit."`
	MetricsListen  string `env:"CONCLAVE_METRICS_LISTEN" placeholder:"ADDRESS" help:"Serve /metrics here, with no token, instead of on the main port."`
	Profiling      string `env:"CONCLAVE_PROFILING" placeholder:"false" help:"Also serve Go's profiles, under /debug/pprof/, on the metrics address."`
	LogLevel       string `env:"CONCLAVE_LOG_LEVEL" placeholder:"info" help:"debug, info, warn or error."`
}

// Config is Settings, checked.
type Config struct {
	Store         StoreConfig
	Listen        string
	MetricsListen string
	Profiling     bool   // only with MetricsListen
	PublicURL     string // empty to take it from the listener
	AdminToken    string

	GitHubURL     string
	AppID         int64
	PrivateKey    *rsa.PrivateKey
	WebhookSecret string
	ClientID      string // with ClientSecret, or neither
	ClientSecret  string

	LockTTL       time.Duration
	TurnBudget    time.Duration
	SweepInterval time.Duration
	Policy        repos.Defaults
	RateLimit     int
	LogLevel      slog.Level
}

// The defaults that other commands share with the server.
const (
	DefaultListen    = "127.0.0.1:8080"
	DefaultDataDir   = "conclave-data"
	DefaultGitHubURL = "https://github.com"
)

const minAdminToken = 24

// Load checks the settings, and reads the secrets through getenv.
func (s *Settings) Load(getenv func(string) string) (*Config, error) {
	r := &reader{getenv: getenv}
	s = s.withStored(r)
	cfg := &Config{
		Store:         s.read(r),
		Listen:        r.address("CONCLAVE_LISTEN", cmp.Or(s.Listen, DefaultListen)),
		MetricsListen: r.address("CONCLAVE_METRICS_LISTEN", s.MetricsListen),
		PublicURL:     r.publicURL(s.PublicURL),
		AdminToken:    r.secret("CONCLAVE_ADMIN_TOKEN"),
		WebhookSecret: r.secret("CONCLAVE_GITHUB_WEBHOOK_SECRET"),
		LockTTL:       r.duration("CONCLAVE_LOCK_TTL", cmp.Or(s.LockTTL, "15m")),
		TurnBudget:    r.duration("CONCLAVE_TURN_BUDGET", cmp.Or(s.TurnBudget, "45m")),
		RateLimit:     int(r.number("CONCLAVE_RATE_LIMIT", cmp.Or(s.RateLimit, "50"), 0)),
	}
	if cfg.Profiling = r.boolean("CONCLAVE_PROFILING", s.Profiling); cfg.Profiling && cfg.MetricsListen == "" {
		r.check("CONCLAVE_PROFILING", errors.New("needs CONCLAVE_METRICS_LISTEN, since profiles are never served on the main port"))
	}
	sweep := "5m"
	if cfg.WebhookSecret == "" {
		sweep = "30s"
	}
	cfg.SweepInterval = r.duration("CONCLAVE_SWEEP_INTERVAL", cmp.Or(s.SweepInterval, sweep))
	if n := len(cfg.AdminToken); n > 0 && n < minAdminToken {
		r.check("CONCLAVE_ADMIN_TOKEN", fmt.Errorf("must have at least %d characters", minAdminToken))
	}
	r.check("CONCLAVE_LOG_LEVEL", cfg.LogLevel.UnmarshalText([]byte(cmp.Or(s.LogLevel, "info"))))
	var err error
	cfg.Policy, err = repos.ParseDefaults(r.storedPolicy, r.valueOrFile("CONCLAVE_POLICY", s.Policy, s.PolicyFile))
	r.check("CONCLAVE_POLICY", err)
	s.readApp(r, cfg)
	return cfg, errors.Join(r.problems...)
}

var errNoApp = errors.New("is required; `conclave setup` registers the App and stores it")

func (s *Settings) readApp(r *reader, cfg *Config) {
	var err error
	cfg.GitHubURL, _, err = github.Endpoints(cmp.Or(s.GitHubURL, DefaultGitHubURL))
	r.check("CONCLAVE_GITHUB_URL", err)
	if s.GitHubAppID == "" {
		r.check("CONCLAVE_GITHUB_APP_ID", errNoApp)
	} else {
		cfg.AppID = r.number("CONCLAVE_GITHUB_APP_ID", s.GitHubAppID, 1)
	}
	err = errNoApp
	if key := r.secret("CONCLAVE_GITHUB_PRIVATE_KEY"); key != "" {
		cfg.PrivateKey, err = github.ParsePrivateKey([]byte(key))
	}
	r.check("CONCLAVE_GITHUB_PRIVATE_KEY", err)
	cfg.ClientID, cfg.ClientSecret = strings.TrimSpace(s.GitHubClientID), r.secret("CONCLAVE_GITHUB_CLIENT_SECRET")
	if (cfg.ClientID == "") != (cfg.ClientSecret == "") {
		r.check("CONCLAVE_GITHUB_CLIENT_ID", errors.New("and CONCLAVE_GITHUB_CLIENT_SECRET go together; set both or neither"))
	}
}
