package app_test

import (
	"errors"
	"testing"

	"github.com/conclave/conclave/internal/githubsim"
	"github.com/conclave/conclave/internal/githubsim/simtest"
	"github.com/conclave/conclave/internal/jobs"
	"github.com/conclave/conclave/internal/testbed"
)

// deletedDuringATurn deletes the repository unheard. object then ends the turn with a finding.
func deletedDuringATurn(t *testing.T) (_ *testbed.Bed, object func()) {
	t.Helper()
	b := testbed.Start(t, testbed.Options{Policy: "quorum: 1"})
	a := b.Reviewer("a")
	b.Open()
	turn := a.Take()
	b.Settle()
	b.Sim.SetMode(githubsim.Drop)
	simtest.OK(t, b.Repo.Delete())
	return b, func() { a.Finish(turn, testbed.Object(testbed.Bug("A private finding", "", 0))) }
}

func TestFindingsNeverReachARepositoryThatHasTakenTheName(t *testing.T) {
	t.Parallel()
	b, object := deletedDuringATurn(t)
	simtest.Open(t, simtest.Repo(t, b.Sim, "acme/shop"), githubsim.PullOptions{Files: githubsim.Files{"a": "a"}})
	object()
	b.Eventually("posting has been tried and tried again", func() error {
		if stats, err := jobs.Stats(t.Context(), b.Store, jobs.Comments); err != nil || stats.Backlog > 0 && stats.Lag.Seconds() < 2 {
			return errors.Join(err, errors.New("not yet"))
		}
		return nil
	})
	for _, path := range []string{"/repos/acme/shop/pulls/*/reviews", "/repos/acme/shop/issues/*/comments"} {
		if calls := b.Sim.Calls("POST", path); len(calls) > 0 {
			t.Errorf("posted %+v", calls)
		}
	}
}

func TestACheckNeverReachesARepositoryThatHasTakenTheName(t *testing.T) {
	t.Parallel()
	b, object := deletedDuringATurn(t)
	simtest.Repo(t, b.Sim, "acme/shop")
	b.Sim.ResetCalls()
	object()
	awaitCalls(b, "PATCH", checkRuns+"/*", 2)
	if calls := b.Sim.Calls("POST", checkRuns); len(calls) > 0 {
		t.Errorf("posted %+v", calls)
	}
}
