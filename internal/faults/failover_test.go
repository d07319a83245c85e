//go:build linux

package faults

import (
	"testing"

	"github.com/conclave/conclave/app"
	"github.com/conclave/conclave/internal/githubsim"
	"github.com/conclave/conclave/internal/githubsim/simtest"
	"github.com/conclave/conclave/internal/reviews"
	"github.com/conclave/conclave/internal/store"
	"github.com/conclave/conclave/internal/store/storetest"
	"github.com/conclave/conclave/internal/testbed"
	"github.com/conclave/conclave/internal/wire"
)

func TestChecksThatAFailoverForgetsAreSetRight(t *testing.T) {
	t.Parallel()
	redis := storetest.StartMonitored(t)
	b := testbed.Start(t, testbed.Options{Policy: "quorum: 1", Tune: func(s *app.Settings) { s.RedisURL = redis.URL }})
	green := b.Open()
	b.Reviewer("a").Review(testbed.Approve())
	waiting := b.Open()
	b.Settle()
	redis.CatchUp()

	redis.CutOffReplica()
	_, err := b.Admin.Restart(t.Context(), testbed.ThreadID(green), wire.RulingRequest{HeadSHA: green.Head(), Reason: "Again."})
	simtest.OK(t, err)
	_, err = b.Admin.Override(t.Context(), testbed.ThreadID(waiting), wire.RulingRequest{HeadSHA: waiting.Head(), Reason: "Urgent."})
	simtest.OK(t, err)
	simtest.WaitCheck(t, green, "in_progress")
	simtest.WaitCheck(t, waiting, "success")
	b.Settle()
	redis.FailOver()

	simtest.WaitCheck(t, green, "success")
	simtest.WaitCheck(t, waiting, "in_progress")
}

func TestAGreenWhoseThreadAFailoverForgetsEndsWithItsPullRequest(t *testing.T) {
	t.Parallel()
	redis := storetest.StartMonitored(t)
	b := testbed.Start(t, testbed.Options{Policy: "quorum: 1", Tune: func(s *app.Settings) { s.RedisURL, s.SweepInterval = redis.URL, "1s" }})
	a := b.Reviewer("a")
	b.Settle()
	redis.CatchUp()

	redis.CutOffReplica()
	pull := b.Open()
	a.Review(testbed.Approve())
	simtest.WaitCheck(t, pull, "success")
	b.Settle()
	mend := b.Sim.Fail(githubsim.Fault{Times: githubsim.Always}) // so that no sweep sees it while it is open
	redis.FailOver()
	b.Sim.SetMode(githubsim.Drop)
	simtest.OK(t, pull.Close())
	mend()

	simtest.WaitCheck(t, pull, "cancelled")
}

func TestACheckThatNoReplicaRemembersEndsWithItsPullRequest(t *testing.T) {
	t.Parallel()
	for name, delivered := range map[string]bool{"by its delivery": true, "by the sweep": false} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			b := testbed.Start(t, testbed.Options{Policy: "quorum: 1", Tune: func(s *app.Settings) {
				if !delivered {
					s.SweepInterval = "1s"
				}
			}})
			pull := b.Open()
			b.Reviewer("a").Review(testbed.Approve())
			simtest.WaitCheck(t, pull, "success")
			b.Settle()

			mend := b.Sim.Fail(githubsim.Fault{Times: githubsim.Always}) // so that no sweep sees it while it is open
			b.Sim.SetMode(githubsim.Hold)
			simtest.OK(t, pull.Close())
			lost := &store.Commit{Deletes: []string{reviews.Key(testbed.ThreadID(pull)), reviews.CheckKey(reviews.Commit(b.Repo.ID(), pull.Head()))}}
			simtest.OK(t, b.Store.Commit(t.Context(), lost))
			if mend(); delivered {
				b.Sim.Release(b.Sim.Held()...)
			}

			simtest.WaitCheck(t, pull, "cancelled")
		})
	}
}
