package app_test

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/conclave/conclave/app"
	"github.com/conclave/conclave/internal/githubsim"
	"github.com/conclave/conclave/internal/githubsim/simtest"
	"github.com/conclave/conclave/internal/jobs"
	"github.com/conclave/conclave/internal/store"
	"github.com/conclave/conclave/internal/testbed"
	"github.com/conclave/conclave/internal/wire"
	"github.com/conclave/conclave/thread"
)

func sweepEverySecond(s *app.Settings) { s.SweepInterval = "1s" }

// awaitCalls waits until GitHub has answered that many matching calls since the last reset.
func awaitCalls(b *testbed.Bed, method, path string, n int) {
	b.Eventually(method+" "+path+" is called", func() error {
		if got := len(b.Sim.Calls(method, path)); got < n {
			return fmt.Errorf("%d of %d calls", got, n)
		}
		return nil
	})
}

func TestNoGreenWhileAChangedPolicyCannotBeRead(t *testing.T) {
	t.Parallel()
	const file = "**/conclave.yml"
	b := testbed.Start(t, testbed.Options{})
	p, pull, urgent := reviewers(b), b.Open(), b.Open()
	b.Settle()
	mend := b.Sim.Fail(githubsim.Fault{Path: file, Times: githubsim.Always})
	b.Sim.ResetCalls()
	setPolicy(t, b, "quorum: 3")
	awaitCalls(b, "GET", file, 1)
	p.approve(t, b, pull)
	_, err := b.Admin.Override(t.Context(), testbed.ThreadID(urgent), wire.RulingRequest{HeadSHA: urgent.Head(), Reason: "an outage"})
	simtest.OK(t, err)
	simtest.WaitCheck(t, urgent, "success")
	mend()
	waitTitle(b, pull, "2 of 3 approvals; waiting for a third reviewer")
	wantNeverGreen(t, b, pull.Head())
}

func TestACheckThatWaitedForItsPolicyMovesOn(t *testing.T) {
	t.Parallel()
	b := testbed.Start(t, testbed.Options{Policy: "paths: [{match: ['auth/**'], quorum: 3}]"})
	pull := reviewers(b).green(t, b)
	reviewed := pull.Head()
	simtest.Push(t, pull, "a", "a")
	b.Settle()
	mend := b.Sim.Fail(githubsim.Fault{Path: "**/compare/**", Times: githubsim.Always})
	simtest.OK(t, pull.ForcePush(reviewed))
	run := waitTitle(b, pull, "Reading the policy")
	if wantWords(t, run, "conclave show"); run.Passes() {
		t.Error("the commit has kept its earlier green")
	}
	mend()
	waitTitle(b, pull, "0 of 2 approvals; waiting for a first reviewer")
}

func TestAnObjectionThatNoDeliveryToldOfHoldsGreenBack(t *testing.T) {
	t.Parallel()
	b := testbed.Start(t, testbed.Options{})
	p, pull := reviewers(b), b.Open()
	b.Settle()
	b.Sim.SetMode(githubsim.Drop)
	_, err := pull.As(githubsim.Maintainer).RequestChanges("Not like this.")
	simtest.OK(t, err)
	p.approve(t, b, pull)
	b.Settle()
	wantNeverGreen(t, b, pull.Head())
	if got := pull.Check().State(); got != "failure" {
		t.Errorf("the check is %s", got)
	}
}

func TestADeliveryThatTheSweepHasOvertakenMovesNothingBack(t *testing.T) {
	t.Parallel()
	b := testbed.Start(t, testbed.Options{})
	pull, now := b.Open(), time.Now()
	b.Settle()
	b.Sim.SetMode(githubsim.Hold)
	for i, act := range []func() error{pull.Draft, pull.Ready} {
		b.Sim.Freeze(now.Add(time.Duration(i+1) * 2 * time.Second))
		simtest.OK(t, act())
	}
	b.Sim.ResetCalls()
	b.Restart() // which sweeps
	awaitCalls(b, "GET", "**/matching-refs/**", 1)
	b.Sim.Release(b.Sim.Held()[0])
	b.Settle()
	if got := testbed.State(b.Wait(pull, "")); got != "open/waiting" {
		t.Errorf("the thread is %s", got)
	}
}

func TestOnePartOfASweepFailsAlone(t *testing.T) {
	t.Parallel()
	for name, fault := range map[string]githubsim.Fault{
		"the default branch":  {Path: "**/git/ref/**"},
		"the list of pulls":   {Path: "/repos/acme/shop/pulls"},
		"the merge queue":     {Path: "**/matching-refs/**", Status: http.StatusForbidden},
		"a deleted pull":      {Path: "**/pulls/1/reviews", Status: http.StatusNotFound},
		"the review comments": {Path: "/repos/acme/shop/pulls/comments"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			b := testbed.Start(t, testbed.Options{Polling: true})
			b.Open()
			pull := b.Open()
			fault.Method, fault.Times = "GET", githubsim.Always
			b.Sim.Fail(fault)
			_, err := pull.As(githubsim.Maintainer).Comment("/conclave override " + pull.Head() + " it is urgent")
			simtest.OK(t, err)
			b.Wait(pull, "resolved/override")
		})
	}
}

func TestAnOldInstallationsClosedPullRequestsAreNeverListed(t *testing.T) {
	t.Parallel()
	b := testbed.Prepare(t, testbed.Options{Polling: true})
	simtest.OK(t, b.Sim.Uninstall(b.Repo.InstallationID()))
	b.Sim.Freeze(time.Now().Add(-48 * time.Hour))
	simtest.OK(t, b.Repo.Install())
	b.Sim.Freeze(time.Now().Add(-24 * time.Hour))
	for i := range 150 {
		pull, err := b.Repo.PutSynthetic(githubsim.SyntheticPull{Number: i + 1})
		simtest.OK(t, err)
		simtest.OK(t, pull.Close())
	}
	b.Sim.Freeze(time.Time{})
	b.Restart()
	awaitSweeps(b, 3)
	for _, call := range b.Sim.Calls("GET", "**/pulls") {
		if strings.Contains(call.Query, "page=2") {
			t.Fatalf("the sweep read %s", call.Query)
		}
	}
}

func checkMarks(t *testing.T, b *testbed.Bed) []string {
	t.Helper()
	marks, err := b.Store.Range(t.Context(), store.Range{Index: store.WatchedPrefix + "due/" + jobs.Checks})
	simtest.OK(t, err)
	return marks
}

func TestUnclearWritesLeaveOneLaterLookBetweenThem(t *testing.T) {
	t.Parallel()
	b := testbed.Start(t, testbed.Options{})
	b.Sim.Fail(githubsim.Fault{Method: "POST", Path: checkRuns, Times: 2})
	simtest.WaitCheck(t, b.Open(), "in_progress")
	b.Settle()
	if marks := checkMarks(t, b); len(marks) != 1 {
		t.Errorf("the jobs left are %q", marks)
	}
}

func TestACheckIsGivenUpOnlyWhereNothingCanMerge(t *testing.T) {
	t.Parallel()
	b := testbed.Start(t, testbed.Options{})
	pull := b.Open()
	b.Settle()
	b.Sim.Fail(githubsim.Fault{Method: "PATCH", Path: checkRuns + "/*", Status: http.StatusUnprocessableEntity})
	b.Reviewer("a").Review(testbed.Approve())
	waitTitle(b, pull, "1 of 2 approvals; waiting for a second reviewer")

	b.Sim.Fail(githubsim.Fault{Method: "PATCH", Path: checkRuns + "/*", Status: http.StatusUnprocessableEntity, Times: githubsim.Always})
	simtest.OK(t, pull.Close())
	b.Settle()
}

func TestAGrantedPermissionEndsTheBackOff(t *testing.T) {
	t.Parallel()
	b := testbed.Start(t, testbed.Options{})
	mend := b.Sim.Fail(githubsim.Fault{Method: "POST", Path: checkRuns, Status: http.StatusForbidden, Times: githubsim.Always})
	pull := b.Open()
	b.Eventually("the retry is an hour away", func() error {
		marks := checkMarks(t, b)
		if len(marks) != 1 || strings.Fields(marks[0])[2] == "0" { // its attempts
			return errors.New("the write has not failed yet")
		}
		index, later := store.WatchedPrefix+"due/"+jobs.Checks, "1"+store.Stamp(time.Now().Add(time.Hour))
		return b.Store.Commit(t.Context(), &store.Commit{
			Removes: []store.Entry{{Index: index, Member: marks[0]}}, Adds: []store.Entry{{Index: index, Member: later + marks[0][len(later):]}},
		})
	})
	mend()
	simtest.OK(t, b.Sim.SetPermissions(b.Repo.InstallationID(), b.Sim.App().Permissions))
	simtest.WaitCheck(t, pull, "in_progress")
}

func TestTheServersOwnSecretsAreNotTakenIn(t *testing.T) {
	t.Parallel()
	b := testbed.Start(t, testbed.Options{})
	a, pull := b.Reviewer("a"), b.Open()
	turn := a.Take()
	for _, secret := range []string{testbed.AdminToken, b.Sim.App().WebhookSecret} {
		leak := testbed.Bug("A secret is committed", testbed.CartPath, 1)
		leak.Body = "It is " + secret + "."
		_, err := a.Submit(t.Context(), turn.ID, testbed.Object(leak))
		if thread.CodeOf(err) != thread.SecretBlocked || !strings.Contains(err.Error(), "findings[0].body") || strings.Contains(err.Error(), secret) {
			t.Fatalf("got %v", err)
		}
	}
	simtest.OK(t, a.Release(t.Context(), turn.ID, wire.ReleaseRequest{Reason: "exit 1: " + testbed.AdminToken}))
	b.Settle()
	wantWords(t, pull.Check(), "redacted")
}

func TestAReplacedRepositoryInheritsNothing(t *testing.T) {
	t.Parallel()
	b := testbed.Start(t, testbed.Options{Tune: sweepEverySecond})
	p := reviewers(b)
	old := p.green(t, b)
	id := testbed.ThreadID(old)
	b.Sim.SetMode(githubsim.Drop)
	simtest.OK(t, b.Repo.Delete())
	b.Repo = simtest.Repo(t, b.Sim, "acme/shop")
	pull := b.Open()
	waitTitle(b, pull, "0 of 2 approvals; waiting for a first reviewer")
	b.Eventually("the old thread is closed", func() error {
		got, err := b.Admin.Thread(t.Context(), id)
		if err == nil && got.Reason != "uninstalled" {
			err = errors.New(got.Reason)
		}
		return err
	})
	if got, err := p[0].Announce(t.Context(), pull.URL()); err != nil || got.ID != testbed.ThreadID(pull) {
		t.Errorf("%+v, %v", got, err)
	}
}
