package app_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/conclave/conclave/internal/githubsim"
	"github.com/conclave/conclave/internal/githubsim/simtest"
	"github.com/conclave/conclave/internal/testbed"
	"github.com/conclave/conclave/internal/wire"
	"github.com/conclave/conclave/thread"
)

// awaitSweeps waits until acme/shop has been swept to the end that many more times.
func awaitSweeps(b *testbed.Bed, n int) {
	count := func() int { return len(b.Sim.Calls("GET", "/repos/acme/shop/git/matching-refs/**")) }
	goal := count() + n
	b.Eventually("it has been swept", func() error {
		if count() < goal {
			return fmt.Errorf("%d of %d sweeps", count(), goal)
		}
		return nil
	})
}

func TestTheSweepRepairsLostDeliveries(t *testing.T) {
	t.Parallel()
	testbed.Each(t, testbed.Options{Tune: sweepEverySecond}, func(t *testing.T, b *testbed.Bed) {
		b.Sim.SetMode(githubsim.Drop)
		pull := reviewers(b).green(t, b)
		setPolicy(t, b, "quorum: 3")
		simtest.WaitCheck(t, pull, "in_progress")
		simtest.Push(t, pull, "a", "a")
		waitTitle(b, pull, "0 of 3 approvals; waiting for a first reviewer")
		simtest.OK(t, pull.Close())
		simtest.WaitCheck(t, pull, "cancelled")
	})
}

func TestAnIdleRepositoryCostsNoQuota(t *testing.T) {
	t.Parallel()
	b := testbed.Start(t, testbed.Options{Polling: true})
	reviewers(b).green(t, b)
	awaitSweeps(b, 2)
	b.Settle()
	b.Sim.ResetCalls()
	awaitSweeps(b, 3)
	if n := b.Sim.Counts(); n.Billed != 0 {
		t.Errorf("%+v: %+v", n, b.Sim.Calls("", ""))
	}
	request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, b.URL+"/webhook", strings.NewReader("{}"))
	simtest.OK(t, err)
	if status, _ := fetch(t, request); status != http.StatusNotFound {
		t.Errorf("without a secret, /webhook answers %d", status)
	}
}

func TestPullRequestsUntouchedSinceInstallationAreLeftAlone(t *testing.T) {
	t.Parallel()
	b := testbed.Prepare(t, testbed.Options{Polling: true})
	b.Sim.Freeze(time.Now().Add(-48 * time.Hour))
	old := simtest.Open(t, b.Repo, githubsim.PullOptions{Files: githubsim.Files{"a": "a"}})
	b.Sim.Freeze(time.Time{})
	b.Restart()
	b.Open()
	awaitSweeps(b, 2)
	if _, err := b.Admin.Thread(t.Context(), testbed.ThreadID(old)); thread.CodeOf(err) != thread.NotFound {
		t.Fatalf("the old pull request has a thread, or %v", err)
	}
	simtest.Push(t, old, "a", "b")
	b.Wait(old, "open/waiting")
}

func TestThreadsFollowTheirInstallationAndRepository(t *testing.T) {
	t.Parallel()
	for name, options := range map[string]testbed.Options{"webhooks": {}, "webhooks and redis": {Redis: true}, "polling": {Polling: true}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			b := testbed.Start(t, options)
			simtest.Repo(t, b.Sim, "acme/other")
			simtest.Repo(t, b.Sim, "globex/other")
			p, pull, installation := reviewers(b), b.Open(), b.Repo.InstallationID()
			for _, step := range [][2]func() error{
				{func() error { return b.Sim.Suspend(installation) }, func() error { return b.Sim.Unsuspend(installation) }},
				{b.Repo.RemoveFromInstallation, b.Repo.Install},
				{b.Repo.Archive, b.Repo.Unarchive},
				{func() error { return b.Sim.Uninstall(installation) }, b.Repo.Install},
			} {
				simtest.OK(t, step[0]())
				b.Wait(pull, "closed/uninstalled")
				wantNoTurn(t, p[0], wire.NextRequest{})
				simtest.OK(t, step[1]())
				b.Wait(pull, "open/waiting")
			}
			insider := b.Join("insider", thread.Grant{Repos: []string{"acme/*"}})
			simtest.OK(t, b.Repo.Transfer("globex"))
			b.Eventually("the thread has left the old owner's scope", func() error {
				if _, err := insider.Thread(t.Context(), testbed.ThreadID(pull)); thread.CodeOf(err) != thread.NotFound {
					return fmt.Errorf("reading it gives %w", err)
				}
				return nil
			})
			p.approve(t, b, pull)
			simtest.WaitCheck(t, pull, "success")
		})
	}
}

func TestOneThrottledOrBrokenInstallationDelaysNoOther(t *testing.T) {
	t.Parallel()
	for name, breakIt := range map[string]func(*testbed.Bed, int64) (mend func(), err error){
		"primary limit": func(b *testbed.Bed, id int64) (func(), error) {
			return func() {}, b.Sim.Throttle(id, githubsim.Throttle{For: 4 * time.Second})
		},
		"secondary limit": func(b *testbed.Bed, id int64) (func(), error) {
			return func() {}, b.Sim.Throttle(id, githubsim.Throttle{For: 4 * time.Second, Secondary: true, Status: http.StatusTooManyRequests})
		},
		"no answers": func(b *testbed.Bed, _ int64) (func(), error) {
			return b.Sim.Fail(githubsim.Fault{Path: "/repos/globex/**", Hang: true, Times: githubsim.Always}), nil
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			b := testbed.Start(t, testbed.Options{})
			other := simtest.Repo(t, b.Sim, "globex/site")
			b.Settle()
			mend, err := breakIt(b, other.InstallationID())
			simtest.OK(t, err)
			var stuck *githubsim.Pull
			for i := range 150 { // more than there are workers
				stuck, err = other.PutSynthetic(githubsim.SyntheticPull{Number: i + 1})
				simtest.OK(t, err)
				simtest.OK(t, stuck.Announce("opened"))
			}
			reviewers(b).green(t, b)
			mend()
			simtest.WaitCheck(t, stuck, "in_progress")
		})
	}
}

func TestARateLimitHoldsOnEveryReplica(t *testing.T) {
	t.Parallel()
	b := testbed.Start(t, testbed.Options{Redis: true})
	pull := b.Open()
	b.Settle()
	simtest.OK(t, b.Sim.Throttle(b.Repo.InstallationID(), githubsim.Throttle{For: time.Hour}))
	b.Sim.ResetCalls()
	for _, start := range []func() *testbed.Server{func() *testbed.Server { return b.Server }, b.Replica} {
		if _, err := start().Admin.Announce(t.Context(), pull.URL()); thread.CodeOf(err) != thread.Unavailable {
			t.Errorf("got %v", err)
		}
	}
	// The new replica's first sweep counts too. The App's own calls are not limited.
	if calls := slices.DeleteFunc(b.Sim.Calls("GET", ""), func(c githubsim.Call) bool { return c.InstallationID == 0 }); len(calls) > 1 {
		t.Errorf("GitHub was asked again: %+v", calls)
	}
}

func TestAMissingPermissionIsNamedAndItsGrantHeals(t *testing.T) {
	t.Parallel()
	b := testbed.Prepare(t, testbed.Options{})
	lacking := b.Sim.App().Permissions
	lacking = githubsim.Permissions{"metadata": "read", "contents": lacking["contents"], "pull_requests": lacking["pull_requests"]}
	simtest.OK(t, b.Sim.SetPermissions(b.Repo.InstallationID(), lacking))
	b.Restart()
	pull := b.Open()
	b.Eventually("the thread names the permission", func() error {
		if problem := b.Wait(pull, "").Problem; !strings.Contains(problem, "checks=write") {
			return fmt.Errorf("its problem is %q", problem)
		}
		return nil
	})
	simtest.OK(t, b.Sim.SetPermissions(b.Repo.InstallationID(), b.Sim.App().Permissions))
	simtest.WaitCheck(t, pull, "in_progress")
	b.Settle()
	if problem := b.Wait(pull, "").Problem; problem != "" {
		t.Errorf("its problem is still %q", problem)
	}
}
