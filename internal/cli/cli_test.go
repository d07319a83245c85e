package cli_test

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/conclave/conclave/internal/cli"
	"github.com/conclave/conclave/internal/githubsim/simtest"
	"github.com/conclave/conclave/internal/gittest"
	"github.com/conclave/conclave/internal/testbed"
	"github.com/conclave/conclave/internal/wire"
)

const (
	approving = `echo '{"stance":"independent","verdict":"approve"}'`
	objecting = `echo '{"stance":"confirm","verdict":"request_changes","findings":[{"severity":"major","title":"Divides by zero","path":"cart.go","line":4}]}'`
)

// screen collects output while a command runs.
type screen struct {
	mu   sync.Mutex
	text strings.Builder
}

func (s *screen) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.text.Write(p)
}

func (s *screen) String() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.text.String()
}

// user types commands, with the flags that say who they are.
type user struct {
	t     *testing.T
	flags []string
}

func signIn(t *testing.T, b *testbed.Bed, token string) user {
	file := filepath.Join(t.TempDir(), "token")
	simtest.OK(t, os.WriteFile(file, []byte("\uFEFF"+strings.TrimSpace(token)+"\r\n"), 0o600))
	return user{t, []string{"--url", b.URL, "--token-file", file}}
}

type command struct {
	t              *testing.T
	args           []string
	stdout, stderr screen
	code           chan int
}

func (u user) start(args ...string) *command {
	c := &command{t: u.t, args: args, code: make(chan int, 1)}
	ctx, cancel := context.WithTimeout(u.t.Context(), time.Minute)
	go func() {
		defer cancel()
		c.code <- cli.Main(ctx, "v1.2.3", slices.Concat(args, u.flags), &c.stdout, &c.stderr)
	}()
	return c
}

// expect waits for the exit code, checks that each text was printed, and returns standard output.
func (c *command) expect(code int, texts ...string) string {
	c.t.Helper()
	got := <-c.code
	all := c.stderr.String() + c.stdout.String()
	c.t.Logf("$ conclave %s\n%s", strings.Join(c.args, " "), all)
	if got != code || slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(all, text) }) {
		c.t.Fatalf("it exited with %d; want %d and %q", got, code, texts)
	}
	return c.stdout.String()
}

func threadIn(t *testing.T, stdout string) (found wire.Thread) {
	t.Helper()
	simtest.OK(t, json.Unmarshal([]byte(stdout), &found))
	return found
}

func TestCommandsThatNeedNoServer(t *testing.T) {
	t.Parallel()
	dir := gittest.At(t, t.TempDir())
	dir.Write(map[string]string{"good": "\uFEFFquorum: 3\r\n", "bad": "drafts: true\nqourum: 1\n", "empty": ""})
	file := func(name string) string { return filepath.Join(dir.Dir, name) }
	for _, c := range []struct {
		args string
		code int
		text string
	}{
		{"", 0, "Usage: conclave <command>"},
		{"wait --help", 0, "--head=SHA"},
		{"--version", 0, "conclave v1.2.3"},
		{"version --json", 0, `"version": "v1.2.3"`},
		{"completion zsh", 0, "bashcompinit"},
		{"thread", 2, `did you mean "threads"`},
		{"show", 2, "conclave show --help"},
		{"policy check " + file("good"), 0, "quorum 3"},
		{"policy check --json " + file("bad"), 1, `"problem": "line 2`},
		{"policy check " + file("missing"), 2, "read the policy"},
		{"threads --token-file " + file("empty"), 2, "there is no token"},
		{"join code slug --url example", 2, "CONCLAVE_URL"},
		{"join code", 2, "conclave join CODE claude"},
		{"join code slug --slug other", 2, "conclave join CODE claude"},
		{"run", 2, "--agent claude"},
		{"run --agent hal", 2, `no agent "hal"`},
		{"run --agent claude --exec true", 2, "can't be used together"},
		{"run --exec true --kinds revue", 2, "--kinds must be one of"},
		{"run --exec true --parallel 0", 2, "--parallel"},
		{"run --exec true --pass-env CONCLAVE_TOKEN", 2, "never passed"},
		{"wait url --head main", 2, "--head must be"},
		{"review --exec true -C " + dir.Dir, 2, "inside one"},
	} {
		user{t: t}.start(strings.Fields(c.args)...).expect(c.code, c.text)
	}
}

func TestCompletion(t *testing.T) {
	t.Setenv("COMP_LINE", "conclave run --dai")
	user{t: t}.start().expect(0, "--daily-turns", "--daily-usd")
}

func TestLocalReviewsExitCode(t *testing.T) {
	t.Parallel()
	repo := gittest.New(t)
	repo.Commit(map[string]string{"README.md": "A shop.\n"})
	me := user{t, []string{"-C", repo.Dir, "--cache-dir", t.TempDir()}}
	me.start("review", "--exec", approving).expect(2, "nothing to review")
	repo.Write(map[string]string{testbed.CartPath: testbed.Cart})

	me.start("review", "nowhere", "--exec", approving).expect(2, `"nowhere" is not a branch`)
	me.start("review", "--exec", approving).expect(0, "only one family", "✓ consensus", "no second opinion")
	me.start("review", "main", "--exec", objecting, "--exec", objecting).expect(1, "F1 major Divides by zero", "cart.go:4", "exec-2 votes confirm")
	me.start("review", "--exec", approving, "--exec", approving+"; exit 3").expect(2, "because exec-2 failed")
	me.start("review", "--exec", "sleep 60", "--timeout", "200ms").expect(2, "no answer within 200ms")
	lint := `echo '{"version":"2.1.0","runs":[{"tool":{"driver":{"name":"lint"}},"results":[{"level":"warning","message":{"text":"Slow"},
		"locations":[{"physicalLocation":{"artifactLocation":{"uri":"cart.go"},"region":{"startLine":4}}}]}]}]}'; exit 1`
	result := threadIn(t, me.start("review", "--json", "--sarif", lint, "--exec", approving).expect(0))
	if len(result.Findings) != 1 || result.Findings[0].RaisedBy != "sarif" {
		t.Errorf("the findings are %+v", result.Findings)
	}
}
