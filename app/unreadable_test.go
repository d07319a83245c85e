package app_test

import (
	"net/http"
	"slices"
	"testing"

	"github.com/conclave/conclave/internal/githubsim"
	"github.com/conclave/conclave/internal/githubsim/simtest"
	"github.com/conclave/conclave/internal/testbed"
)

const (
	cannotStart   = "Cannot start: conclave cannot read what the review needs"
	cannotConfirm = "Passes once conclave can read the pull request again"
)

// withhold takes a permission from the installation, and returns the function that gives it back.
func withhold(t *testing.T, b *testbed.Bed, permission string) (grant func()) {
	t.Helper()
	set := func(without string) {
		granted := githubsim.Permissions{}
		for name, level := range b.Sim.App().Permissions {
			if name != without {
				granted[name] = level
			}
		}
		simtest.OK(t, b.Sim.SetPermissions(b.Repo.InstallationID(), granted))
	}
	set(permission)
	return func() { set("") }
}

func TestAFirstRoundThatCannotReadItsPolicySaysWhy(t *testing.T) {
	t.Parallel()
	for cause, spoil := range map[string]func(*testing.T, *testbed.Bed) func(){
		"contents=read": func(t *testing.T, b *testbed.Bed) func() { return withhold(t, b, "contents") },
		"server error": func(_ *testing.T, b *testbed.Bed) func() {
			return b.Sim.Fail(githubsim.Fault{Path: "**/conclave.yml", Times: githubsim.Always})
		},
	} {
		t.Run(cause, func(t *testing.T) {
			t.Parallel()
			b := testbed.Prepare(t, testbed.Options{})
			mend := spoil(t, b)
			b.Restart()
			pull := b.Open()
			run := waitTitle(b, pull, cannotStart)
			if wantWords(t, run, cause); run.State() != "in_progress" {
				t.Errorf("the check is %s", run.State())
			}
			mend()
			waitTitle(b, pull, "0 of 2 approvals; waiting for a first reviewer")
		})
	}
}

func TestABriefFailureOfAReadCostsNoWrite(t *testing.T) {
	t.Parallel()
	b := testbed.Prepare(t, testbed.Options{Policy: "quorum: 1"})
	b.Sim.Fail(githubsim.Fault{Path: "**/conclave.yml", Times: 2})
	b.Restart()
	pull := b.Open()
	waitTitle(b, pull, "0 of 1 approval; waiting for a first reviewer")
	b.Settle()
	b.Sim.Fail(githubsim.Fault{Path: "**/pulls/1/reviews", Times: 2})
	b.Reviewer("a").Review(testbed.Approve())
	simtest.WaitCheck(t, pull, "success")
	b.Settle()
	if writes := b.Sim.Counts().Writes; writes != 2 {
		t.Errorf("%d writes: %+v", writes, b.Repo.CheckHistory(pull.Head()))
	}
}

func TestAConsensusThatCannotBeConfirmedSaysWhy(t *testing.T) {
	t.Parallel()
	b := testbed.Start(t, testbed.Options{Policy: "quorum: 1"})
	pull := b.Open()
	b.Settle()
	mend := b.Sim.Fail(githubsim.Fault{Path: "**/pulls/1/reviews", Status: http.StatusForbidden, Message: "IP not allowed", Times: githubsim.Always})
	b.Reviewer("a").Review(testbed.Approve())
	wantWords(t, waitTitle(b, pull, cannotConfirm), "IP not allowed")
	wantNeverGreen(t, b, pull.Head())
	mend()
	simtest.WaitCheck(t, pull, "success")
	if history := b.Repo.CheckHistory(pull.Head()); slices.IndexFunc(history, githubsim.CheckRun.Passes) != 2 {
		t.Errorf("the check has been: %+v", history)
	}
}
