package cli_test

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/conclave/conclave/app"
	"github.com/conclave/conclave/internal/githubsim"
	"github.com/conclave/conclave/internal/githubsim/simtest"
	"github.com/conclave/conclave/internal/store/storetest"
	"github.com/conclave/conclave/internal/testbed"
	"github.com/conclave/conclave/thread"
)

// shows waits until the command has printed the text on standard error.
func (c *command) shows(b *testbed.Bed, text string) *command {
	c.t.Helper()
	b.Eventually("it shows "+text, func() error {
		if !strings.Contains(c.stderr.String(), text) {
			return errors.New(c.stderr.String())
		}
		return nil
	})
	return c
}

func TestWithNoWebhooksWaitDoesNotWaitForTheSweepAndOutlastsOutages(t *testing.T) {
	t.Parallel()
	listen := fmt.Sprint("127.0.0.1:", storetest.FreePort(t))
	b := testbed.Start(t, testbed.Options{Polling: true, Policy: "quorum: 1", Tune: func(s *app.Settings) { s.Listen, s.SweepInterval = listen, "1h" }})
	a, me := b.Reviewer("a"), signIn(t, b, b.Join("me", thread.Grant{Roles: []thread.Role{thread.RoleAuthor}}).Token)
	pull := simtest.Open(t, b.Repo, githubsim.PullOptions{Title: "Add the average", Files: githubsim.Files{testbed.CartPath: testbed.Cart}})

	mend := b.Sim.Fail(githubsim.Fault{Path: "**/pulls/*", Status: http.StatusBadGateway, Times: githubsim.Always})
	waiting := me.start("wait", pull.URL()).shows(b, "trying again")
	mend()
	a.Review(testbed.Object(testbed.Bug("Divides by zero", testbed.CartPath, 4)))
	waiting.expect(1, "F1 major")

	fixed := simtest.Push(t, pull, "guard.go", "package shop\n")
	waiting = me.start("wait", pull.URL(), "--json").shows(b, thread.Short(fixed))
	b.Restart()
	a.Review(testbed.Approve(testbed.Vote("F1", thread.Fixed)))
	if got := threadIn(t, waiting.expect(0)); got.HeadSHA != fixed {
		t.Errorf("the verdict is on %s", got.HeadSHA)
	}
}

func TestJoinTakesArgumentsOrFlags(t *testing.T) {
	t.Parallel()
	b := testbed.Start(t, testbed.Options{})
	admin, me := signIn(t, b, testbed.AdminToken), user{t, []string{"--url", b.URL}}
	for i, form := range []string{"join CODE SLUG", "join CODE --slug SLUG", "join --slug SLUG CODE", "join --code CODE --slug SLUG", "join SLUG --code=CODE"} {
		code, slug := admin.start("invite", "--family", "f", "--repo", "acme/*").expect(0), fmt.Sprint("h", i)
		me.start(strings.Fields(strings.NewReplacer("CODE", strings.TrimSpace(code), "SLUG", slug).Replace(form))...).expect(0, "Joined as "+slug)
	}
}

func TestRunRefusesAScriptThatThePullRequestSupplies(t *testing.T) {
	t.Parallel()
	b := testbed.Start(t, testbed.Options{})
	me := signIn(t, b, testbed.AdminToken) // it takes no turns, so each run ends at once
	for script, refused := range map[string]bool{
		"./review.sh -v": true, "bin/review": true, "python3 review.py": true, "sh ./review.sh": true, "'./review.sh'": true,
		"MODEL=x ./review.sh": true, "python3 -u review.py": true, "/bin/sh review.sh": true, "jq .prompt | ./review.sh": true,
		"/opt/review.sh": false, "python3 /opt/review.py": false, "sh -c true": false, "golangci-lint run ./...": false, "~/review.sh": false,
		`"$PWD/gradlew" lint`: false, "CONFIG=a/b lint": false, "python3 -m reviewer": false, `jq '.a | ./2' | model`: false,
		"cd /opt && ./review.sh": false, "sh -ec true": false,
	} {
		c := me.start("run", "--exec", script, "--cache-dir", t.TempDir())
		if c.expect(2); strings.Contains(c.stderr.String(), "--exec would run") != refused {
			t.Errorf("%s: %s", script, c.stderr.String())
		}
	}
}

func TestAChangeTooLargeForGitHubsDiffIsReviewedWhole(t *testing.T) {
	t.Parallel()
	b := testbed.Start(t, testbed.Options{Policy: "quorum: 1"})
	files := githubsim.Files{}
	for _, name := range []string{`say "hi".go`, "tab\there.go", "café/é.go", "it's $(odd).go"} {
		files[name] = strings.Repeat("line\n", 65)
	}
	for i := range 316 {
		files[fmt.Sprintf("many/%d.go", i)] = strings.Repeat("line\n", 65)
	}
	pull := simtest.Open(t, b.Repo, githubsim.PullOptions{Title: "Add a lot", Files: files})
	b.Wait(pull, "open/waiting")

	result := `{"level":"warning","message":{"text":"Odd"},"locations":[{"physicalLocation":{"artifactLocation":{"uri":"%s"},"region":{"startLine":65}}}]}`
	lint := `echo '{"version":"2.1.0","runs":[{"results":[` + fmt.Sprintf(result+","+result+","+result, "say%20%22hi%22.go", "tab%09here.go", "caf%C3%A9/%C3%A9.go") + `]}]}'`
	linter := b.Join("linter", thread.Grant{Roles: []thread.Role{thread.RoleAdvisor}})
	signIn(t, b, linter.Token).start("run", "--once", "--cache-dir", t.TempDir(), "--sarif", lint).expect(0, "advises")
	counting := `set -e; test "$(grep -c '^+line$' "$CONCLAVE_DIFF")" = 20800; test "$(find . -name '*.go' -exec cat {} + | wc -l)" -eq 20800; ` + approving
	signIn(t, b, b.Reviewer("a").Token).start("run", "--once", "--cache-dir", t.TempDir(), "--exec", counting).expect(0, "approves")

	simtest.WaitCheck(t, pull, "success")
	findings := b.Wait(pull, "resolved/consensus").Findings
	for _, f := range findings {
		if files[f.Path] == "" {
			t.Errorf("a finding is on %q", f.Path)
		}
	}
	if len(findings) != 3 {
		t.Errorf("the findings are %+v", findings)
	}
}
