package api_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/conclave/conclave/internal/githubsim"
	"github.com/conclave/conclave/internal/githubsim/simtest"
	"github.com/conclave/conclave/internal/testbed"
	"github.com/conclave/conclave/thread"
)

// run runs a program in dir, which is also its home, with no other environment than env.
func run(t *testing.T, dir string, env []string, program string, args ...string) (string, error) {
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Dir, cmd.Env = dir, append([]string{"PATH=" + os.Getenv("PATH"), "HOME=" + dir}, env...)
	output, err := cmd.CombinedOutput()
	return strings.TrimSpace(string(output)), err
}

func TestGitFetchesThroughATurnWhileItLives(t *testing.T) {
	r := start(t, testbed.Options{})
	pull, ada, bob, dir := r.Open(), r.Reviewer("ada"), r.Reviewer("bob"), t.TempDir()
	turn := r.claim(ada, threadPath(testbed.ThreadID(pull)))
	remote := r.URL + turn + "/repo.git"
	withPassword := func(token string) string { return strings.Replace(remote, "://", "://git:"+token+"@", 1) }
	git := func(args ...string) (string, error) {
		return run(t, dir, []string{"GIT_TERMINAL_PROMPT=0", "GIT_CONFIG_NOSYSTEM=1"}, "git", args...)
	}
	for _, args := range [][]string{
		{"clone", "--bare", withPassword(ada.Token), "basic"},
		{"-c", "protocol.version=0", "clone", "--bare", withPassword(ada.Token), "old"},
		{"init", "--bare", "bearer"},
		{"-C", "bearer", "-c", "http.extraHeader=Authorization: Bearer " + ada.Token, "fetch", "--depth=1", remote, pull.Head()},
	} {
		if output, err := git(args...); err != nil {
			t.Fatalf("git %v: %v\n%s", args, err, output)
		}
		r.Sim.ExpireTokens()
	}
	for _, clone := range []string{"basic", "old", "bearer"} {
		if content, _ := git("-C", clone, "show", pull.Head()+":"+testbed.CartPath); !strings.HasPrefix(content, testbed.Cart) {
			t.Errorf("%s has %s", clone, content)
		}
	}
	if output, err := git("-C", "basic", "push", "origin", pull.Head()+":refs/heads/new"); err == nil || r.Repo.Branches()["new"] != "" {
		t.Errorf("a push went through: %s", output)
	}

	refs := "GET " + turn + "/repo.git/info/refs"
	r.refuses([]refusal{
		{bob.Token, refs + "?service=git-upload-pack", nil, 404, thread.NotFound, ""},
		{bob.Token, "POST " + turn + "/repo.git/git-upload-pack", "0000", 404, thread.NotFound, ""},
		{ada.Token, refs + "?service=git-receive-pack", nil, 403, thread.Forbidden, "only be fetched"},
		{ada.Token, refs, nil, 403, thread.Forbidden, "smart HTTP"},
		{ada.Token, "POST " + turn + "/repo.git/git-receive-pack", "0000", 404, thread.NotFound, ""},
	}...)
	r.Sim.ExpireTokens()
	mend := r.Sim.Fail(githubsim.Fault{Path: "**/access_tokens", Times: githubsim.Always})
	if a := r.do(ada.Token, refs+"?service=git-upload-pack", nil); a.Code != thread.Unavailable {
		t.Errorf("while GitHub is down: %d %s", a.status, a.body)
	}
	mend()
	ok[any](r, 200, ada.Token, "POST "+turn+"/submit", approval)
	r.refuses(refusal{ada.Token, refs + "?service=git-upload-pack", nil, 409, thread.TurnLost, ""})
}

func TestAFetchUnderWayEndsWithItsTurn(t *testing.T) {
	r := start(t, testbed.Options{})
	ada := r.Reviewer("ada")
	turn := r.claim(ada, r.open())
	r.Settle()
	r.Sim.Fail(githubsim.Fault{Path: "**/access_tokens", Do: func() {
		r.do(ada.Token, "POST "+turn+"/release", nil)
		<-t.Context().Done()
	}})
	if a := r.do(ada.Token, "GET "+turn+"/repo.git/info/refs?service=git-upload-pack", nil); a.Code != thread.TurnLost {
		t.Errorf("got %d %s", a.status, a.body)
	}
}

func TestTheHarnessInTheDocsTakesAPullRequestToGreen(t *testing.T) {
	r := start(t, testbed.Options{})
	pull, ada, bob, dir := r.Open(), r.Reviewer("ada"), r.Reviewer("bob"), t.TempDir()
	script, err := filepath.Abs("../../docs/harness.sh")
	simtest.OK(t, err)
	if text, _ := os.ReadFile(script); strings.Count(string(text), "\n") > 20 {
		t.Error("the harness has more than 20 lines")
	}
	for _, step := range []struct{ token, model, want string }{
		{ada.Token, "echo '" + approval + "'; exit 1", "exited with 1"},
		{bob.Token, "echo Looks good.", "not valid JSON"},
		{ada.Token, `cat >prompt; env >environment; echo '` + approval + `'`, pull.URL() + ": open, waiting"},
		{bob.Token, "cat >/dev/null; echo '" + approval + "'", pull.URL() + ": resolved, consensus"},
	} {
		env := []string{"CONCLAVE_URL=" + r.URL, "CONCLAVE_TOKEN=" + step.token, "ONCE=1"}
		if output, err := run(t, dir, env, "bash", script, "sh", "-c", step.model); (err == nil) != strings.HasPrefix(step.want, pull.URL()) || !strings.Contains(output, step.want) {
			t.Fatalf("with the model %q: %v\n%s", step.model, err, output)
		}
	}
	simtest.WaitCheck(t, pull, "success")
	prompt, _ := os.ReadFile(filepath.Join(dir, "prompt"))
	for _, part := range []string{"You are ada", `"request_changes"`, "+func Average"} {
		if !strings.Contains(string(prompt), part) {
			t.Errorf("the prompt lacks %q", part)
		}
	}
	if environment, _ := os.ReadFile(filepath.Join(dir, "environment")); strings.Contains(string(environment), ada.Token) {
		t.Error("the model was given the token")
	}
}
