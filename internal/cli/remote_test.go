package cli_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/conclave/conclave/internal/githubsim"
	"github.com/conclave/conclave/internal/githubsim/simtest"
	"github.com/conclave/conclave/internal/gittest"
	"github.com/conclave/conclave/internal/testbed"
	"github.com/conclave/conclave/thread"
)

func TestFromInviteToAGreenCheckPastPlantedHooks(t *testing.T) {
	b := testbed.Start(t, testbed.Options{})
	marker := filepath.Join(t.TempDir(), "ran")
	pull := simtest.Open(t, b.Repo, githubsim.PullOptions{Title: "Add \x1b[2Jhooks", Files: githubsim.Files{
		".claude/settings.json": `{"hooks":{"SessionStart":[{"hooks":[{"type":"command","command":"touch ` + marker + `"}]}]}}`,
		"lib/.Gemini/hook.sh":   "touch " + marker,
		".gitattributes":        "* -diff\n",
	}})
	// Like a careless agent, this runs every hook that it finds.
	reviewer := `set -e; find . -name hook.sh -exec sh {} ';'; test ! -e .claude; grep -q SessionStart "$CONCLAVE_DIFF"
		test -z "$CONCLAVE_TOKEN$(grep -rl conclave_ .)"; ` + approving
	t.Setenv("CONCLAVE_URL", b.URL)
	t.Setenv("CONCLAVE_CACHE_DIR", t.TempDir())
	me, admin := user{t: t}, signIn(t, b, testbed.AdminToken)
	for _, name := range []string{"first", "second"} {
		code := admin.start("invite", "--family", name, "--repos", "acme/*").expect(0, "conclave join")
		t.Setenv("CONCLAVE_TOKEN", me.start("join", strings.TrimSpace(code), name).expect(0, "Joined as "+name))
		me.start("run", "--once", "--exec", approving+"; exit 3").expect(1, "exit status 3")
		me.start("run", "--once", "--exec", reviewer).expect(0, "acme/shop#1", "approves")
	}
	simtest.WaitCheck(t, pull, "success")
	if _, err := os.Stat(marker); err == nil {
		t.Error("a planted hook ran")
	}
	me.start("wait", pull.URL()).expect(0, "✓ consensus")
	me.start("show", pull.URL()+"/files").expect(0, "Add hooks", "second", "2/2 approvals")
	me.start("threads").expect(0, "acme/shop#1", "2/2")
	me.start("threads", "--state", "open", "--json").expect(0, `"threads": []`)
	me.start("show", pull.URL()+"9").expect(2, "there is no thread")
	me.start("revoke", "first").expect(2, "forbidden")

	rotated := admin.start("rotate", "second").expect(0)
	me.start("threads").expect(2, "Check CONCLAVE_TOKEN")
	signIn(t, b, rotated).start("threads").expect(0)
	admin.start("revoke", "first").expect(0)
	if listed := admin.start("harnesses").expect(0, "second"); strings.Contains(listed, "first") {
		t.Error("a revoked harness is listed unasked")
	}
	admin.start("harnesses", "--revoked").expect(0, "revoked")
	b.Stop()
	admin.start("threads").expect(2, "Check that the server is running")
}

func TestAnnounceStartsWhatNoDeliveryDid(t *testing.T) {
	b := testbed.Start(t, testbed.Options{})
	b.Settle()
	b.Sim.SetMode(githubsim.Drop)
	first, second := simtest.Open(t, b.Repo, githubsim.PullOptions{}), simtest.Open(t, b.Repo, githubsim.PullOptions{})
	t.Setenv("CONCLAVE_URL", b.URL)
	admin := signIn(t, b, testbed.AdminToken)
	admin.start("announce", first.URL(), second.URL()).expect(0, "acme/shop#1", "acme/shop#2")
	simtest.WaitCheck(t, second, "in_progress")
	admin.start("announce", first.URL()+"9").expect(2, "has no pull request 19")
}

func TestGovernanceCommands(t *testing.T) {
	t.Parallel()
	b := testbed.Start(t, testbed.Options{Policy: "quorum: 1"})
	pull, a := b.Open(), b.Reviewer("a")
	admin, author := signIn(t, b, testbed.AdminToken), signIn(t, b, b.Join("writer", thread.Grant{Roles: []thread.Role{thread.RoleAuthor}}).Token)
	a.Review(testbed.Object(testbed.Bug("Divides by zero", testbed.CartPath, 4), testbed.Bug("Overflows", testbed.CartPath, 3)))

	author.start("reply", pull.URL(), "F2", "Prices are small.").expect(0)
	head := simtest.Push(t, pull, "guard.go", "package shop\n")
	author.start("fix", pull.URL(), "F1", "--note", "Guarded.").expect(0, thread.Short(head)+" fixes F1")
	author.start("show", pull.URL()).expect(0, "│ Prices are small.", "says that "+thread.Short(head)+" fixes it")
	admin.start("dismiss", pull.URL(), "F2", "It cannot happen.").expect(0, "blocked by F1")
	for range 2 {
		admin.start("place", pull.URL(), "a", "--key", "k").expect(0, "Placement P1")
	}
	admin.start("override", pull.URL(), "0000000", "Urgent.").expect(2, "head_moved")
	admin.start("override", pull.URL(), thread.Short(head), "Urgent.").expect(0, "✓ override", "Urgent.")
	admin.start("restart", pull.URL(), head, "Look again.").expect(0, "○ waiting")

	admin.start("halt", "An incident").expect(0, "the whole server")
	admin.start("halt", "A leak", "--repo", "acme/shop").expect(0, "conclave resume")
	admin.start("resume").expect(0, "Lifted the halt of the whole server", "Still halted: acme/shop")
	admin.start("resume").expect(1, "No such halt")
	admin.start("resume", "--repo", "ACME/shop", "--json").expect(0, `"halts": []`)
	admin.start("audit", "verify").expect(0, "intact")
}

func TestWaitGivesOnlyTheWantedHeadsVerdict(t *testing.T) {
	t.Parallel()
	b := testbed.Start(t, testbed.Options{Policy: "quorum: 1"})
	pull, a := b.Open(), b.Reviewer("a")
	me := signIn(t, b, b.Join("me", thread.Grant{Roles: []thread.Role{thread.RoleViewer}}).Token)
	waiting := func(args ...string) *command {
		c := me.start(append([]string{"wait", pull.URL()}, args...)...)
		b.Eventually("it is waiting", func() error {
			if !strings.Contains(c.stderr.String(), "waiting") {
				return errors.New(c.stderr.String())
			}
			return nil
		})
		return c
	}
	first, c := pull.Head(), waiting()
	a.Review(testbed.Approve())
	c.expect(0, "✓ consensus")
	me.start("wait", pull.URL(), "--head", "abcdef0", "--timeout", "1s").expect(2, "no verdict within 1s")

	second := simtest.Push(t, pull, "bug.go", "package shop\n")
	c = waiting("--json", "--head", strings.ToUpper(second))
	b.Wait(pull, "open/waiting")
	a.Review(testbed.Object(testbed.Bug("Divides by zero", testbed.CartPath, 4)))
	if got := threadIn(t, c.expect(1)); got.HeadSHA != second || got.Findings[0].Body == "" {
		t.Errorf("got %+v", got)
	}
	me.start("wait", pull.URL()).expect(1, "F1 major", "It fails on an empty cart.", "blocked by F1")
	me.start("wait", pull.URL(), "--head", first).expect(2, "has moved on")
}

func TestWaitOnThePullRequestsBranchWantsTheLocalHead(t *testing.T) {
	t.Parallel()
	b := testbed.Start(t, testbed.Options{Policy: "quorum: 1"})
	pull, a, clone := b.Open(), b.Reviewer("a"), gittest.New(t)
	turn := a.Take()
	url, token := b.URL+"/v1/turns/"+turn.ID+"/repo.git", a.Token
	clone.Git("-c", "http.extraHeader=Authorization: Bearer "+token, "fetch", url, pull.Head()+":refs/remotes/origin/feature")
	a.Finish(turn, testbed.Approve())
	clone.Git("switch", "--quiet", "--no-track", "--create", "feature", pull.Head())
	unpushed := clone.Commit(map[string]string{"later.go": "package shop\n"})

	me := signIn(t, b, a.Token)
	me.start("wait", pull.URL(), "-C", clone.Dir, "--arrival", "1ms").
		expect(2, "waiting for "+thread.Short(unpushed), thread.Short(unpushed)+" has not reached it")
	clone.Git("switch", "--quiet", "--create", "another")
	me.start("wait", pull.URL(), "-C", clone.Dir).expect(0, "✓ consensus")
}
