//go:build linux

package faults

import (
	"context"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/conclave/conclave/internal/client"
	"github.com/conclave/conclave/internal/githubsim"
	"github.com/conclave/conclave/internal/githubsim/simtest"
	"github.com/conclave/conclave/internal/store/storetest"
	"github.com/conclave/conclave/internal/testbed"
	"github.com/conclave/conclave/internal/wire"
	"github.com/conclave/conclave/thread"
)

// anyTurn is an agent for every kind of turn.
const anyTurn = `case "$(cat)" in
*'"kind":"hunt"'*) echo '{"findings":[{"severity":"high","title":"Average panics","body":"b","evidence":"e","path":"cart.go"}]}';;
*'"kind":"validate"'*) grep -q Average cart.go && echo '{"real":true,"reason":"Traced."}';;
*'"kind":"fix"'*) echo fixed >cart.go; echo '{"note":"Guarded."}';;
*) grep -q fixed "$CONCLAVE_DIFF" && echo '{"stance":"independent","verdict":"approve"}';;
esac`

// The server is killed between any two turns, and at each write that GitHub has stored and not yet answered.
func TestAHuntIsKilledAtEachStage(t *testing.T) {
	t.Parallel()
	t.Run("embedded", func(t *testing.T) {
		t.Parallel()
		killAHunt(t, "")
	})
	t.Run("redis", func(t *testing.T) {
		t.Parallel()
		killAHunt(t, storetest.StartRedis(t).URL)
	})
}

func killAHunt(t *testing.T, redisURL string) {
	w := &world{t: t, sim: simtest.Start(t)}
	repo, err := w.sim.CreateRepo(githubsim.RepoOptions{Name: "acme/shop", Files: githubsim.Files{"cart.go": testbed.Cart}})
	simtest.OK(t, err)
	server := newReplica(t, w.sim, settings{"CONCLAVE_REDIS_URL": redisURL, "CONCLAVE_POLICY": "autofix: true\nautomerge: true"}).start()
	w.replicas = []*replica{server}
	w.balance()
	restart := func() {
		server.kill()
		server.start()
	}
	hunter, validator, fixer := w.runner("hal", thread.RoleHunter), w.runner("val", thread.RoleValidator), w.runner("fay", thread.RoleFixer)
	ann, bob := w.runner("ann", thread.RoleReviewer), w.runner("bob", thread.RoleReviewer)
	writes := []githubsim.Fault{
		{Method: "POST", Path: "/repos/*/*/issues"}, {Method: "POST", Path: "**/git/refs"},
		{Method: "POST", Path: "/repos/*/*/pulls"}, {Method: "PUT", Path: "**/merge"},
	}
	stored := make(chan struct{}, len(writes))
	for _, write := range writes {
		write.After, write.Do = true, func() {
			stored <- struct{}{}
			<-t.Context().Done()
		}
		w.sim.Fail(write)
	}
	restartInAWrite := func() {
		patience, cancel := context.WithTimeout(t.Context(), settling)
		defer cancel()
		select {
		case <-stored:
			restart()
		case <-patience.Done():
			t.Fatal("the next write to GitHub never came")
		}
	}

	started, err := w.admin.StartHunt(t.Context(), wire.HuntRequest{Repo: "acme/shop", Prompt: "panics"})
	simtest.OK(t, err)
	for _, stage := range []func(){
		restart, hunter, restart, validator, restartInAWrite, fixer, restartInAWrite, restartInAWrite, ann, restart, bob, restartInAWrite,
	} {
		stage()
	}

	var trail []string
	storetest.Eventually(t, "the finding is merged", func() bool {
		findings, err := client.Collect(w.admin.FindingsOf(t.Context(), started.ID), 0)
		simtest.OK(t, err)
		trail = nil
		for _, line := range findings[0].Ledger {
			trail = append(trail, line.Stage)
		}
		return slices.Contains(trail, "merged")
	})
	if got := strings.Join(trail, " "); got != "found validated filed fix review merged" {
		t.Errorf("the trail is %s", got)
	}
	for _, write := range writes {
		if calls := w.sim.Calls(write.Method, write.Path); len(calls) > 0 { // the first is not listed, since it is never answered
			t.Errorf("%s was written %d more times", write.Path, len(calls))
		}
	}
	if content, _, _ := repo.ReadFile("main", "cart.go"); content != "fixed\n" || len(repo.Issues()) != 1 || len(repo.Pulls()) != 1 {
		t.Errorf("main has %q, after %d issues and %d pull requests", content, len(repo.Issues()), len(repo.Pulls()))
	}
	w.checkRecord()
}

// runner joins a harness, and returns what has the real program take its next turn.
func (w *world) runner(slug string, role thread.Role) (takeTurn func()) {
	invite, err := w.admin.Invite(w.t.Context(), thread.Grant{Family: slug, Repos: []string{"*/*"}, Roles: []thread.Role{role}})
	simtest.OK(w.t, err)
	credential, err := w.admin.Join(w.t.Context(), wire.JoinRequest{Code: invite.Code, Slug: slug})
	simtest.OK(w.t, err)
	return func() {
		ctx, cancel := context.WithTimeout(w.t.Context(), settling)
		defer cancel()
		cmd := exec.CommandContext(ctx, program, "run", "--once", "--exec", anyTurn, "--cache-dir", w.t.TempDir())
		cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + w.t.TempDir(), "CONCLAVE_URL=" + w.url, "CONCLAVE_TOKEN=" + credential.Token}
		if out, err := cmd.CombinedOutput(); err != nil {
			w.t.Fatalf("the turn of %s: %v\n%s", slug, err, out)
		}
	}
}
