package cli_test

import (
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/conclave/conclave/internal/agent/standin"
	"github.com/conclave/conclave/internal/githubsim"
	"github.com/conclave/conclave/internal/githubsim/simtest"
	"github.com/conclave/conclave/internal/testbed"
)

// nightlyModel does every kind of turn. It hunts up the same two claims each night, whatever it is told.
func nightlyModel(t *testing.T, told *atomic.Value) *standin.Server {
	return standin.Start(t, func(r standin.Request) standin.Reply {
		asked := func(words string) bool { return strings.Contains(r.Body, words) }
		first, answer := standin.Reply{Tool: "read", Input: map[string]string{"path": "cart.go"}}, standin.Approval
		switch {
		case asked("You are hunting"):
			told.Store(r.Body)
			answer = `{"findings":[{"severity":"high","title":"Average panics","body":"b","evidence":"e","path":"cart.go","line":4},
				{"severity":"low","title":"Total is slow","body":"b","evidence":"e"}]}`
		case asked("Somebody claims"):
			answer = fmt.Sprintf(`{"real":%t,"severity":"major","reason":"Traced."}`, asked("Average panics"))
		case asked("Fix one validated"):
			first, answer = standin.Reply{Tool: "write", Input: map[string]string{"path": "cart.go", "content": "package guarded\n"}}, `{"note":"Guarded."}`
		}
		if answer != standin.Approval && asked("whole change") {
			t.Errorf("a turn without a change is told to read it: %s", r.Body)
		}
		return standin.Steps(first, standin.Reply{Text: answer})(r)
	})
}

// The commands are those of "Every night" in docs/hunts.md.
func TestThreeNightlyHuntsWithABuiltInAgentFixOnce(t *testing.T) {
	t.Parallel()
	b := testbed.Start(t, testbed.Options{Files: githubsim.Files{"cart.go": testbed.Cart, ".github/conclave.yml": "autofix: true\n"}})
	var told atomic.Value
	admin, model := signIn(t, b, testbed.AdminToken), nightlyModel(t, &told)
	join := func(slug, family, roles string) user {
		code := admin.start("invite", "--family", family, "--repos", "acme/*", "--roles", roles).expect(0)
		return signIn(t, b, user{t, []string{"--url", b.URL}}.start("join", strings.TrimSpace(code), slug).expect(0))
	}
	claude, codex := join("claude", "anthropic", "reviewer,hunter"), join("codex", "openai", "reviewer,validator")
	fixer, cron := join("fixer", "anthropic", "fixer"), join("nightly", "cron", "orchestrator")
	cache := t.TempDir()
	night := func(counts string, turns ...user) {
		t.Helper()
		cron.start("hunt", "acme/shop", "unchecked errors").expect(0, "propose fixes")
		cron.start("report").expect(0, "hunting, waiting for a hunter")
		for _, harness := range turns {
			harness.start("run", "--once", "--agent", "anthropic", "--base-url", model.URL, "--cache-dir", cache).expect(0)
		}
		b.Eventually("the night has ended with "+counts, func() error {
			if latest, _, _ := strings.Cut(cron.start("report").expect(0), "\n"); !strings.HasSuffix(latest, "done · "+counts) {
				return fmt.Errorf("the report begins %q", latest)
			}
			return nil
		})
	}

	night("1 rejected · 1 review", claude, codex, codex, fixer, claude, codex)
	pull := b.Repo.Pulls()[0]
	simtest.WaitCheck(t, pull, "success")
	if content, _, _ := b.Repo.ReadFile(pull.Head(), "cart.go"); content != "package guarded\n" || pull.Info().State != "open" {
		t.Errorf("the pull request is %s, with %q", pull.Info().State, content)
	}
	night("1 rejected · 1 duplicate", claude, codex, codex)
	night("1 rejected · 1 duplicate", claude, codex, codex)
	if prompt := told.Load().(string); strings.Count(prompt, "(filed) Average panics") != 1 || strings.Count(prompt, "(rejected) Total is slow") != 1 {
		t.Errorf("the third hunter is told: %s", prompt)
	}
	if issues, pulls := len(b.Repo.Issues()), len(b.Repo.Pulls()); issues != 1 || pulls != 1 {
		t.Errorf("three nights made %d issues and %d pull requests", issues, pulls)
	}

	cron.start("hunt", "acme/shop", "unchecked errors").expect(0)
	admin.start("revoke", "claude").expect(0)
	b.Eventually("the report tells of a hunt that nobody took", func() error {
		if report := cron.start("report").expect(0); !strings.Contains(report, "error: acme/shop has no harness with the hunter role") {
			return fmt.Errorf("it says %s", report)
		}
		return nil
	})
}
