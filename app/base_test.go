package app_test

import (
	"errors"
	"net/http"
	"strings"
	"testing"

	"github.com/conclave/conclave/internal/githubsim"
	"github.com/conclave/conclave/internal/githubsim/simtest"
	"github.com/conclave/conclave/internal/testbed"
	"github.com/conclave/conclave/internal/wire"
)

// openOnDoomed opens a pull request on top of a commit of its base branch, and returns the function that force-pushes
// that commit off the branch. The pull request then brings it in.
func openOnDoomed(t *testing.T, b *testbed.Bed, base string) (pull *githubsim.Pull, drop func()) {
	t.Helper()
	before := b.Repo.Branches()["main"]
	_, err := b.Repo.Push(base, githubsim.Write("doomed.go", "package doomed\n"))
	simtest.OK(t, err)
	pull = simtest.Open(t, b.Repo, githubsim.PullOptions{Base: base, Files: githubsim.Files{"a.go": "package a\n"}})
	b.Wait(pull, "open/waiting")
	return pull, func() { simtest.OK(t, b.Repo.SetBranch(base, before)) }
}

func wantDoomedInDiff(t *testing.T, h *testbed.Harness) {
	t.Helper()
	diff, err := h.Diff(t.Context(), h.Take().ID)
	if err != nil || !strings.Contains(string(diff), "+package doomed") {
		t.Errorf("the diff lacks what the pull request now brings in (%v):\n%s", err, diff)
	}
}

func TestABaseBranchThatLosesTheMergeBaseTakesGreenBack(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		base    string
		options testbed.Options
	}{
		"the default branch":        {"main", testbed.Options{}},
		"another, on Redis":         {"stack/é", testbed.Options{Redis: true}},
		"the default branch, swept": {"main", testbed.Options{Polling: true}},
		"another, swept":            {"stack/é", testbed.Options{Polling: true}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			b := testbed.Start(t, c.options)
			p := reviewers(b)
			pull, drop := openOnDoomed(t, b, c.base)
			p.approve(t, b, pull)
			simtest.WaitCheck(t, pull, "success")
			if c.options.Polling {
				awaitSweeps(b, 2)
			}
			drop()
			simtest.WaitCheck(t, pull, "in_progress")
			if got := b.Wait(pull, "open/waiting"); got.Round != 2 || len(got.Approvals) != 0 {
				t.Errorf("%+v", got)
			}
			wantDoomedInDiff(t, p[0])
		})
	}
}

func TestAFirstTurnsDiffGoesByTheBaseBranchAsItIsNow(t *testing.T) {
	t.Parallel()
	b := testbed.Start(t, testbed.Options{})
	_, drop := openOnDoomed(t, b, "main")
	b.Sim.SetMode(githubsim.Drop)
	drop()
	wantDoomedInDiff(t, b.Reviewer("a"))
}

func TestARewriteIsFoundWhenAPullRequestComesBack(t *testing.T) {
	t.Parallel()
	for away, ways := range map[string]func(*testbed.Bed, *githubsim.Pull) (leave, back func() error){
		"closed/closed": func(_ *testbed.Bed, pull *githubsim.Pull) (_, _ func() error) { return pull.Close, pull.Reopen },
		"closed/uninstalled": func(b *testbed.Bed, _ *githubsim.Pull) (_, _ func() error) {
			return b.Repo.RemoveFromInstallation, b.Repo.Install
		},
	} {
		t.Run(away, func(t *testing.T) {
			t.Parallel()
			b := testbed.Start(t, testbed.Options{})
			simtest.Repo(t, b.Sim, "acme/other") // so that the installation stays
			p := reviewers(b)
			pull, drop := openOnDoomed(t, b, "main")
			p.approve(t, b, pull)
			simtest.WaitCheck(t, pull, "success")
			leave, back := ways(b, pull)
			simtest.OK(t, leave())
			b.Wait(pull, away)
			drop()
			b.Settle()
			simtest.OK(t, back())
			b.Wait(pull, "open/waiting")
			wantDoomedInDiff(t, p[0])
		})
	}
}

func TestAForcePushThatCannotBeLookedIntoTakesGreenBack(t *testing.T) {
	t.Parallel()
	b := testbed.Start(t, testbed.Options{})
	pull, drop := openOnDoomed(t, b, "main")
	reviewers(b).approve(t, b, pull)
	simtest.WaitCheck(t, pull, "success")
	b.Sim.Fail(githubsim.Fault{Path: "**/compare/**", Times: githubsim.Always})
	drop()
	simtest.WaitCheck(t, pull, "in_progress")
}

func TestApprovalsCarryOverARestack(t *testing.T) {
	t.Parallel()
	b := testbed.Start(t, testbed.Options{Policy: "carry_over: true"})
	pull, _ := openOnDoomed(t, b, "stack")
	reviewers(b).approve(t, b, pull)
	base, err := b.Repo.Push("restacked", githubsim.Write("doomed.go", "package amended\n"))
	simtest.OK(t, err)
	head, err := b.Repo.Push("restacked", githubsim.Write("a.go", "package a\n"))
	simtest.OK(t, err)
	simtest.OK(t, b.Repo.SetBranch("stack", base))
	b.Wait(pull, "open/waiting")
	simtest.OK(t, pull.ForcePush(head))
	simtest.WaitCheck(t, pull, "success")
}

func TestAForcePushThatKeepsTheMergeBaseKeepsGreen(t *testing.T) {
	t.Parallel()
	b := testbed.Start(t, testbed.Options{})
	pull, kept := reviewers(b).green(t, b), b.Repo.Branches()["main"]
	_, err := b.Repo.Push("main", githubsim.Write("later.go", "package later\n"))
	simtest.OK(t, err)
	simtest.OK(t, b.Repo.SetBranch("main", kept))
	b.Settle()
	if got, looks := b.Wait(pull, "resolved/consensus"), b.Sim.Calls("GET", "**/compare/**/main..."+kept); got.Round != 1 || len(looks) != 1 {
		t.Errorf("after %d looks at the branch: %+v", len(looks), got)
	}
}

func TestAMergeBaseThatCannotBeReadSaysWhy(t *testing.T) {
	t.Parallel()
	const cause = "this diff is taking too long to generate"
	b := testbed.Start(t, testbed.Options{})
	pull, a := b.Open(), b.Reviewer("a")
	mend := b.Sim.Fail(githubsim.Fault{Path: "**/compare/**", Status: http.StatusUnprocessableEntity, Message: cause, Times: githubsim.Always})
	if _, err := a.Claim(t.Context(), testbed.ThreadID(pull), wire.ClaimRequest{}); err == nil {
		t.Fatal("a turn was given without its merge base")
	}
	wantWords(t, waitTitle(b, pull, cannotStart), cause)
	if got := b.Wait(pull, "open/waiting"); !strings.Contains(got.Problem, cause) {
		t.Errorf("the thread's problem is %q", got.Problem)
	}
	mend()
	a.Take()
	waitTitle(b, pull, "0 of 2 approvals; waiting for a first reviewer")
}

func TestAnObstacleEndsWhenNobodyNeedsTheMergeBase(t *testing.T) {
	t.Parallel()
	b := testbed.Start(t, testbed.Options{})
	pull := b.Open()
	b.Sim.Fail(githubsim.Fault{Path: "**/compare/**", Times: githubsim.Always})
	_, _ = b.Reviewer("a").Claim(t.Context(), testbed.ThreadID(pull), wire.ClaimRequest{})
	waitTitle(b, pull, cannotStart)
	simtest.OK(t, pull.Close())
	b.Eventually("the thread has no problem", func() error {
		if problem := b.Wait(pull, "closed/closed").Problem; problem != "" {
			return errors.New(problem)
		}
		return nil
	})
}
