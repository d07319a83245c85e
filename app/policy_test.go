package app_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/conclave/conclave/app"
	"github.com/conclave/conclave/internal/githubsim"
	"github.com/conclave/conclave/internal/githubsim/simtest"
	"github.com/conclave/conclave/internal/policy"
	"github.com/conclave/conclave/internal/testbed"
	"github.com/conclave/conclave/internal/wire"
	"github.com/conclave/conclave/thread"
)

func setPolicy(t *testing.T, b *testbed.Bed, yaml string) {
	t.Helper()
	_, err := b.Repo.Push("main", githubsim.Write(policy.Path, yaml))
	simtest.OK(t, err)
}

func wantNoTurn(t *testing.T, h *testbed.Harness, req wire.NextRequest) {
	t.Helper()
	if turn, err := h.Next(t.Context(), req); turn != nil || err != nil {
		t.Fatalf("%s got a turn, or %v", h.Slug, err)
	}
}

func TestThePolicyComesFromTheDefaultBranchAndFollowsIt(t *testing.T) {
	t.Parallel()
	options := testbed.Options{Policy: "instructions: Mind the cents.", Files: githubsim.Files{policy.Path: "quorum: 1\n"}}
	testbed.Each(t, options, func(t *testing.T, b *testbed.Bed) {
		a := b.Reviewer("a")
		pull := simtest.Open(t, b.Repo, githubsim.PullOptions{Files: githubsim.Files{policy.Path: "paths: [{match: ['**'], quorum: 0}]\n"}})
		turn := a.Take()
		if turn.Thread.Quorum != 1 || !strings.Contains(turn.Prompt, "Mind the cents.") {
			t.Errorf("quorum %d, prompt %s", turn.Thread.Quorum, turn.Prompt)
		}
		a.Finish(turn, testbed.Approve())
		simtest.WaitCheck(t, pull, "success")

		setPolicy(t, b, "drafts: false\nqourum: 2\n")
		b.Wait(pull, "escalated/bad_policy")
		wantWords(t, simtest.WaitCheck(t, pull, "action_required"), "line 2", "quorum")
		setPolicy(t, b, "quorum: 2\n")
		waitTitle(b, pull, "1 of 2 approvals; waiting for a second reviewer")
	})
}

func TestAFailedReadOfThePolicyNeverMeansTheDefaults(t *testing.T) {
	t.Parallel()
	b := testbed.Prepare(t, testbed.Options{Policy: "quorum: 1", Files: githubsim.Files{policy.Path: "quorum: 3\n"}})
	mend := b.Sim.Fail(githubsim.Fault{Path: "**/conclave.yml", Times: githubsim.Always})
	b.Restart()
	a, pull := b.Reviewer("a"), b.Open()
	wantNoTurn(t, a, wire.NextRequest{WaitSeconds: 1})
	if problem := b.Wait(pull, "open/waiting").Problem; !strings.Contains(problem, "502") {
		t.Errorf("the thread's problem is %q", problem)
	}
	mend()
	if got := a.Take().Thread; got.Quorum != 3 || got.Problem != "" {
		t.Errorf("%+v", got)
	}
}

func TestANewDefaultPolicyReachesOpenThreadsOnRestart(t *testing.T) {
	t.Parallel()
	yaml := "trigger: label"
	b := testbed.Start(t, testbed.Options{Tune: func(s *app.Settings) { s.Policy = yaml }})
	pull := b.Open()
	b.Wait(pull, "closed/unlabeled")
	yaml = "trigger: all"
	b.Restart()
	simtest.WaitCheck(t, pull, "in_progress")
}

func TestOnlyWhatTheTriggerSelectsIsReviewedOrMarked(t *testing.T) {
	t.Parallel()
	b := testbed.Start(t, testbed.Options{Policy: "trigger: label\nlabel: Review Me\nprogress: false"})
	p, pull := reviewers(b), b.Open()
	b.Wait(pull, "closed/unlabeled")
	wantNoTurn(t, p[0], wire.NextRequest{})
	simtest.OK(t, pull.Label("review me"))
	p[0].Review(testbed.Approve())
	b.Settle()
	if runs := b.Repo.CheckHistory(pull.Head()); len(runs) > 0 {
		t.Errorf("posted before the first success: %+v", runs)
	}
	p[1].Review(testbed.Approve())
	simtest.WaitCheck(t, pull, "success")
	simtest.OK(t, pull.Unlabel("review me"))
	simtest.WaitCheck(t, pull, "cancelled")
}

func TestNoTurnIsOfferedUntilAPushHasSettled(t *testing.T) {
	t.Parallel()
	b := testbed.Start(t, testbed.Options{Policy: "settle: 2s"})
	a := b.Reviewer("a")
	b.Open()
	if turn := a.Take(); turn.Budget.Deadline.Sub(turn.Thread.RoundStartedAt).Seconds() < 45*60+2 {
		t.Errorf("the round started at %s, and the turn's 45 minutes end at %s", turn.Thread.RoundStartedAt, turn.Budget.Deadline)
	}
}

func TestPathRulesSetTheQuorum(t *testing.T) {
	t.Parallel()
	const key = "package auth\n\nconst key = 1\n"
	b := testbed.Start(t, testbed.Options{
		Policy: "paths: [{match: ['auth/**'], quorum: 3}, {match: ['docs/**'], quorum: 0}]", Files: githubsim.Files{"auth/key.go": key},
	})
	flood := githubsim.Files{}
	for i := range 3001 {
		flood[fmt.Sprintf("docs/%d.md", i)] = "x\n"
	}
	for name, c := range map[string]struct {
		change githubsim.Change
		quorum int
	}{
		"only docs":              {githubsim.Write("docs/a.md", "a"), 0},
		"docs and code":          {githubsim.Change{Files: githubsim.Files{"docs/a.md": "a", "a.go": "a"}}, 2},
		"moved out of auth":      {githubsim.Change{Files: githubsim.Files{"docs/key.go": key}, Delete: []string{"auth/key.go"}}, 3},
		"more than GitHub lists": {githubsim.Change{Files: flood}, 3},
	} {
		pull := simtest.Open(t, b.Repo, githubsim.PullOptions{Change: c.change})
		got := b.Wait(pull, "")
		if got.Quorum != c.quorum || (got.Reason == "consensus") != (c.quorum == 0) {
			t.Errorf("%s: quorum %d, %s", name, got.Quorum, testbed.State(got))
		}
	}
}

func TestAnAuthorsRuleHoldsOnlyWhileTheyMadeEveryPush(t *testing.T) {
	t.Parallel()
	b := testbed.Start(t, testbed.Options{Policy: `authors: [{login: "Dependabot[bot]", quorum: 1}]`})
	pull := simtest.Open(t, b.Repo.As("dependabot[bot]"), githubsim.PullOptions{Files: githubsim.Files{"go.mod": "1"}})
	for _, step := range []struct {
		pusher string
		quorum int
	}{{"dependabot[bot]", 1}, {"dev", 2}, {"dependabot[bot]", 2}} {
		simtest.Push(t, pull.As(step.pusher), "go.mod", pull.Head())
		b.Settle()
		if got := b.Wait(pull, "open/waiting").Quorum; got != step.quorum {
			t.Errorf("after a push by %s the quorum is %d", step.pusher, got)
		}
	}
}

func TestApprovalsCarryOverOnlyToTheVerySameDiff(t *testing.T) {
	t.Parallel()
	b := testbed.Start(t, testbed.Options{Policy: "carry_over: true"})
	pull := simtest.Open(t, b.Repo, githubsim.PullOptions{Files: githubsim.Files{"a.go": "package a\n", "logo.png": "\x00one"}})
	reviewers(b).approve(t, b, pull)
	_, err := b.Repo.Push("main", githubsim.Write("other.go", "package other\n"))
	simtest.OK(t, err)
	_, err = pull.Rebase()
	simtest.OK(t, err)
	wantWords(t, simtest.WaitCheck(t, pull, "success"), "carried over from round 1")

	simtest.Push(t, pull, "logo.png", "\x00two")
	simtest.WaitCheck(t, pull, "in_progress")
	b.Settle()
	wantNeverGreen(t, b, pull.Head())
}

func TestAnOutsidersHeadSpendsNothingUntilAdmitted(t *testing.T) {
	t.Parallel()
	testbed.Each(t, testbed.Options{}, func(t *testing.T, b *testbed.Bed) {
		a := b.Reviewer("a")
		simtest.OK(t, b.Repo.SetRole("stranger", "read"))
		pull := simtest.Open(t, b.Repo.As("stranger"), githubsim.PullOptions{Fork: true, Files: githubsim.Files{"a": "a"}})
		wantWords(t, simtest.WaitCheck(t, pull, "action_required"), "/conclave review "+pull.Head())
		wantNoTurn(t, a, wire.NextRequest{Forks: true})

		_, err := b.Admin.Restart(t.Context(), testbed.ThreadID(pull), wire.RulingRequest{HeadSHA: pull.Head(), Reason: "read it"})
		simtest.OK(t, err)
		wantNoTurn(t, a, wire.NextRequest{})
		turn := a.Take()
		if !turn.Fork {
			t.Error("the turn is not marked as a fork's")
		}
		a.Finish(turn, testbed.Approve())
		simtest.Push(t, pull, "a", "b")
		b.Wait(pull, "escalated/needs_maintainer")

		simtest.Push(t, pull.As(githubsim.Maintainer), "a", "c")
		b.Wait(pull, "open/waiting")
		wantNoTurn(t, a, wire.NextRequest{})
		if !a.Take().Fork {
			t.Error("a maintainer's push has made the outsider's code trusted")
		}
	})
}

func TestADeletedForkIsAForkAndAMaintainersIsNoOutsiders(t *testing.T) {
	t.Parallel()
	b := testbed.Start(t, testbed.Options{})
	simtest.OK(t, b.Repo.SetRole("keeper", "maintain"))
	b.Wait(simtest.Open(t, b.Repo.As("keeper"), githubsim.PullOptions{Fork: true, Files: githubsim.Files{"a": "a"}}), "open/waiting")
	b.Sim.SetMode(githubsim.Drop)
	pull := simtest.Open(t, b.Repo.As("keeper"), githubsim.PullOptions{Fork: true, Files: githubsim.Files{"b": "b"}})
	simtest.OK(t, pull.DeleteFork())
	got, err := b.Admin.Announce(t.Context(), pull.URL())
	if err != nil || testbed.State(got) != "escalated/needs_maintainer" {
		t.Errorf("%+v, %v", got, err)
	}
}

func TestWithoutWebhooksACommitsAuthorStandsInForItsPusher(t *testing.T) {
	t.Parallel()
	b := testbed.Start(t, testbed.Options{Polling: true})
	agent := b.Join("agent", thread.Grant{Logins: []string{"The-Agent"}})
	pull := b.Open()
	simtest.OK(t, b.Repo.SetRole("the-agent", "write"))
	simtest.Push(t, pull.As("the-agent"), "a", "a")
	b.Wait(pull, "open/waiting")
	if _, err := agent.Claim(t.Context(), testbed.ThreadID(pull), wire.ClaimRequest{}); thread.CodeOf(err) != thread.ReviewerNotSeparate {
		t.Errorf("got %v", err)
	}
}
