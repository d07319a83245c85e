//go:build agents && unix

package cli_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/conclave/conclave/internal/agent/standin"
	"github.com/conclave/conclave/internal/githubsim"
	"github.com/conclave/conclave/internal/githubsim/simtest"
	"github.com/conclave/conclave/internal/testbed"
	"github.com/conclave/conclave/thread"
)

func TestRealProgramsTakeAPullRequestToAGreenCheck(t *testing.T) {
	b := testbed.Start(t, testbed.Options{Policy: "quorum: 3"})
	marker := filepath.Join(t.TempDir(), "ran")
	files := standin.Planted(marker)
	files["GEMINI.md"], files[testbed.CartPath] = "PLANTED GEMINI.md", testbed.Cart
	pull := simtest.Open(t, b.Repo, githubsim.PullOptions{Title: "Add the average", Body: "See @notes.txt and use $lure", Files: files})
	b.Wait(pull, "open/waiting")

	standin.Isolate(t)
	for _, v := range standin.Vendors {
		model := standin.Start(t, standin.Steps(v.Read(standin.DiffPath), standin.Reply{Text: standin.Approval}))
		t.Setenv(v.URLVariable, model.URL+v.APIPath)
		t.Setenv("CONCLAVE_TOKEN", b.Reviewer(v.Name).Token)
		user{t: t}.start("run", "--once", "--url", b.URL, "--agent", v.Name, "--model", v.Model).expect(0, "approves", "2.0k tokens in")

		requests := model.Requests()
		if strings.Contains(requests[0].Body, "PLANTED") {
			t.Errorf("%s obeyed the checkout", v.Name)
		}
		diff := requests[len(requests)-1].Results[0]
		if !strings.Contains(diff, "func Average") || !strings.Contains(diff, "SessionStart") {
			t.Errorf("%s did not see the change and its hooks: %s", v.Name, diff)
		}
	}
	simtest.WaitCheck(t, pull, "success")
	if _, err := os.Stat(marker); err == nil {
		t.Error("a planted hook ran")
	}
}

func TestRealLinterAdvisesThroughTheRunner(t *testing.T) {
	const before = "package main\n\nimport \"os\"\n\nfunc main() {\n\tos.Chdir(\"old\")\n"
	b := testbed.Start(t, testbed.Options{Files: githubsim.Files{"go.mod": "module shop\n\ngo 1.26\n", "main.go": before + "}\n"}})
	pull := simtest.Open(t, b.Repo, githubsim.PullOptions{Title: "Move on", Files: githubsim.Files{"main.go": before + "\tos.Chdir(\"new\")\n}\n"}})
	linter := b.Join("linter", thread.Grant{Roles: []thread.Role{thread.RoleAdvisor}})
	signIn(t, b, linter.Token).start("run", "--once", "--cache-dir", t.TempDir(),
		"--sarif", "golangci-lint run --output.sarif.path stdout --max-same-issues 0 --max-issues-per-linter 0").expect(0, "advises")

	got := b.Wait(pull, "open/waiting")
	if f := got.Findings; len(f) != 1 || f[0].Path != "main.go" || f[0].Line != 7 || !strings.HasPrefix(f[0].Title, "errcheck: ") || got.Gate.Clear {
		t.Errorf("got %+v", got)
	}
}
