package cli_test

import (
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/conclave/conclave/app"
	"github.com/conclave/conclave/internal/browsertest"
	"github.com/conclave/conclave/internal/githubsim"
	"github.com/conclave/conclave/internal/githubsim/simtest"
	"github.com/conclave/conclave/internal/gittest"
	"github.com/conclave/conclave/internal/setup"
	"github.com/conclave/conclave/internal/testbed"
	"github.com/conclave/conclave/thread"
)

// printed waits until a running command has printed something, and returns the pattern's last group.
func printed(b *testbed.Bed, s *screen, pattern string) (found string) {
	b.Eventually("it prints "+pattern, func() error {
		match := regexp.MustCompile(pattern).FindStringSubmatch(s.String())
		if match == nil {
			return fmt.Errorf("it has printed %q", s.String())
		}
		found = match[len(match)-1]
		return nil
	})
	return found
}

func statusOf(t *testing.T, address string) int {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, address, nil)
	simtest.OK(t, err)
	response, err := http.DefaultClient.Do(request)
	simtest.OK(t, err)
	simtest.OK(t, response.Body.Close())
	return response.StatusCode
}

// register takes `conclave setup` through a browser, and returns its data directory and what it printed.
func register(t *testing.T, b *testbed.Bed, flags ...string) (dir, said string) {
	t.Helper()
	dir = filepath.Join(gittest.New(t).Dir, "conclave-data")
	browser := browsertest.Start(t)
	running := user{t, flags}.start("setup", "--no-browser", "--github-url", b.Sim.URL(), "--data-dir", dir)
	page, err := url.Parse(printed(b, &running.stdout, `http://\S+key=\w+`))
	simtest.OK(t, err)
	for _, forged := range []string{"/", "/?key=guess", "/registered?code=mine", "/registered?code=mine&state=" + page.Query().Get("key")} {
		if status := statusOf(t, "http://"+page.Host+forged); status != http.StatusForbidden {
			t.Errorf("%s answers %d", forged, status)
		}
	}
	browser.Visit(page.String())
	browser.WaitText("checks: write")
	browser.Follow("button")
	browser.WaitText("Create GitHub App")
	browser.Follow("button")
	browser.WaitText("Install conclave-")
	browser.Fill("input[name=account]", "acme")
	browser.Follow("button")
	said = running.expect(0)
	if seen := gittest.At(t, filepath.Dir(dir)).Git("status", "--porcelain"); seen != "" {
		t.Errorf("git would add the credentials: %s", seen)
	}
	return dir, said
}

func TestFromNothingToAGreenCheckWithoutAPublicAddress(t *testing.T) {
	t.Parallel()
	b := testbed.Prepare(t, testbed.Options{})
	dir, said := register(t, b, "--org", "acme", "--polling", "--trigger", "label")
	for _, step := range []string{"conclave serve", "--repos 'acme/*'", "conclave run --agent codex", "Require status checks"} {
		if !strings.Contains(said, step) {
			t.Errorf("setup does not tell of %q:\n%s", step, said)
		}
	}
	if info, err := os.Stat(setup.Path(dir)); err != nil || info.Mode().Perm() != 0o600 || b.Sim.App().Owner != "acme" {
		t.Errorf("the credentials: %v, %v; the owner: %s", info, err, b.Sim.App().Owner)
	}
	user{t: t}.start("setup", "--org=", "--polling", "--trigger=all", "--data-dir", dir, "--github-url", b.Sim.URL(), "--no-browser").
		expect(2, "already holds an App")

	// The policy that is given lies over the stored trigger, and does not replace it.
	server := user{t: t}.start("serve", "--data-dir", dir, "--listen", "127.0.0.1:0", "--sweep-interval", "1s", "--policy", "quorum: 1")
	t.Cleanup(func() { <-server.code })
	b.Server = &testbed.Server{Admin: testbed.Client(t, printed(b, &server.stderr, `"url":"([^"]+)"`), printed(b, &server.stdout, `conclave_admin_\w+`))}
	a, pull := b.Reviewer("a"), b.Open()
	b.Wait(pull, "closed/unlabeled")
	simtest.OK(t, pull.Label(thread.DefaultPolicy().Label))
	a.Review(testbed.Approve())
	simtest.WaitCheck(t, pull, "success")
}

func TestSetupWithAPublicAddressStoresTheWebhookAndSignIn(t *testing.T) {
	t.Parallel()
	b := testbed.Prepare(t, testbed.Options{})
	const public = "https://conclave.example.com"
	b.Sim.SetMode(githubsim.Drop) // nothing may be sent there
	dir, _ := register(t, b, "--org=", "--public-url", public+"/", "--trigger", "all")
	registered := b.Sim.App()
	cfg, err := (&app.Settings{StoreSettings: app.StoreSettings{DataDir: dir}}).Load(func(string) string { return "" })
	simtest.OK(t, err)
	if cfg.AppID != registered.ID || cfg.WebhookSecret != registered.WebhookSecret || cfg.ClientSecret != registered.ClientSecret || cfg.PublicURL != public {
		t.Errorf("the server would start with %+v", cfg)
	}
	if registered.WebhookURL != public+"/webhook" || registered.CallbackURLs[0] != public+"/auth/callback" {
		t.Errorf("GitHub has %s and %s", registered.WebhookURL, registered.CallbackURLs)
	}
	_, err = (&app.Settings{StoreSettings: app.StoreSettings{DataDir: dir}, GitHubAppID: "7"}).Load(func(string) string { return "" })
	if err == nil || !strings.Contains(err.Error(), "CONCLAVE_GITHUB_PRIVATE_KEY") {
		t.Errorf("another App's id with the stored key: %v", err)
	}
}

func TestSetupRefusesWhatGitHubWould(t *testing.T) {
	t.Parallel()
	for want, flags := range map[string][]string{
		"loopback":       {"--org=", "--public-url", "http://localhost:8080"},
		"must look like": {"--org=", "--public-url", "conclave.example.com"},
		"no user":        {"--org=", "--public-url", "https://me@conclave.example.com"},
		"organisation":   {"--org", "acme/shop", "--polling"},
		"34 characters":  {"--org=", "--polling", "--name", strings.Repeat("n", 35)},
	} {
		user{t, flags}.start("setup", "--trigger=all", "--no-browser", "--github-url", "http://127.0.0.1:1", "--data-dir", t.TempDir()).expect(2, want)
	}
}

func TestDoctorsExitStatusSaysThatSomethingFailed(t *testing.T) {
	t.Parallel()
	user{t: t}.start("doctor", "--data-dir", t.TempDir(), "--lock-ttl", "soon").expect(1, "CONCLAVE_LOCK_TTL", "conclave setup")
}
