package app_test

import (
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/conclave/conclave/app"
	"github.com/conclave/conclave/internal/githubsim/simtest"
)

type variables map[string]string

func load(t *testing.T, s app.Settings, extra variables) (*app.Config, error) {
	t.Helper()
	env := variables{"CONCLAVE_GITHUB_PRIVATE_KEY": string(simtest.Start(t).App().PEM())}
	maps.Copy(env, extra)
	if s.GitHubAppID == "" {
		s.GitHubAppID = "7"
	}
	return s.Load(func(name string) string { return env[name] })
}

func file(t *testing.T, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file")
	simtest.OK(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func TestDefaults(t *testing.T) {
	t.Parallel()
	cfg, err := load(t, app.Settings{}, nil)
	simtest.OK(t, err)
	if cfg.Listen != "127.0.0.1:8080" || cfg.Store.DataDir != "conclave-data" || cfg.GitHubURL != "https://github.com" || cfg.RateLimit != 50 ||
		cfg.LockTTL != 15*time.Minute || cfg.TurnBudget != 45*time.Minute || cfg.SweepInterval != 30*time.Second {
		t.Errorf("%+v", cfg)
	}
	cfg, err = load(t, app.Settings{}, variables{"CONCLAVE_GITHUB_WEBHOOK_SECRET_FILE": file(t, "\uFEFFhush\r\n")})
	if err != nil || cfg.WebhookSecret != "hush" || cfg.SweepInterval != 5*time.Minute {
		t.Errorf("%+v, %v", cfg, err)
	}
}

func TestABadValueIsNamed(t *testing.T) {
	t.Parallel()
	for variable, c := range map[string]struct {
		settings app.Settings
		env      variables
	}{
		"CONCLAVE_LISTEN":                     {settings: app.Settings{Listen: "8080"}},
		"CONCLAVE_METRICS_LISTEN":             {settings: app.Settings{MetricsListen: ":http"}},
		"CONCLAVE_PUBLIC_URL":                 {settings: app.Settings{PublicURL: "conclave.example.com"}},
		"CONCLAVE_GITHUB_APP_ID":              {settings: app.Settings{GitHubAppID: "Iv1.abc"}},
		"CONCLAVE_GITHUB_URL":                 {settings: app.Settings{GitHubURL: "http://github.example.com"}},
		"CONCLAVE_LOCK_TTL":                   {settings: app.Settings{LockTTL: "900"}},
		"CONCLAVE_TURN_BUDGET":                {settings: app.Settings{TurnBudget: "10ms"}},
		"CONCLAVE_SWEEP_INTERVAL":             {settings: app.Settings{SweepInterval: "-1m"}},
		"CONCLAVE_RATE_LIMIT":                 {settings: app.Settings{RateLimit: "-1"}},
		"CONCLAVE_LOG_LEVEL":                  {settings: app.Settings{LogLevel: "loud"}},
		"CONCLAVE_PROFILING":                  {settings: app.Settings{Profiling: "true"}},
		"CONCLAVE_POLICY":                     {settings: app.Settings{Policy: "qourum: 2"}},
		"CONCLAVE_POLICY_FILE":                {settings: app.Settings{PolicyFile: "absent.yml"}},
		"CONCLAVE_REDIS_DURABLE":              {settings: app.Settings{StoreSettings: app.StoreSettings{RedisDurable: "sure"}}},
		"CONCLAVE_ADMIN_TOKEN":                {env: variables{"CONCLAVE_ADMIN_TOKEN": "short"}},
		"CONCLAVE_GITHUB_PRIVATE_KEY":         {env: variables{"CONCLAVE_GITHUB_PRIVATE_KEY": "no key"}},
		"CONCLAVE_GITHUB_PRIVATE_KEY_FILE":    {env: variables{"CONCLAVE_GITHUB_PRIVATE_KEY_FILE": file(t, "besides the variable")}},
		"CONCLAVE_GITHUB_WEBHOOK_SECRET_FILE": {env: variables{"CONCLAVE_GITHUB_WEBHOOK_SECRET_FILE": file(t, "\n")}},
	} {
		if _, err := load(t, c.settings, c.env); err == nil || !strings.HasPrefix(err.Error(), variable+":") {
			t.Errorf("%s: %v", variable, err)
		}
	}
}

func TestTheDocsListEverySetting(t *testing.T) {
	t.Parallel()
	page, err := os.ReadFile("../docs/settings.md")
	simtest.OK(t, err)
	used := map[string]bool{}
	_, _ = new(app.Settings).Load(func(name string) string { // it fails, having asked for every secret
		used[strings.TrimSuffix(name, "_FILE")] = true
		return ""
	})
	for _, field := range reflect.VisibleFields(reflect.TypeFor[app.Settings]()) {
		if name := field.Tag.Get("env"); name != "" {
			used[name] = true
		}
	}
	documented := map[string]bool{}
	for _, row := range regexp.MustCompile("(?m)^\\| `(CONCLAVE_\\w+)`").FindAllSubmatch(page, -1) {
		documented[string(row[1])] = true
	}
	if !maps.Equal(used, documented) {
		t.Errorf("the code reads %v\nthe docs list %v", used, documented)
	}
}
