package app_test

import (
	"testing"

	"github.com/conclave/conclave/internal/githubsim"
	"github.com/conclave/conclave/internal/githubsim/simtest"
	"github.com/conclave/conclave/internal/testbed"
)

func TestTheSweepFindsLaterPullRequestsWhileAnEarlierOnesReviewsFail(t *testing.T) {
	t.Parallel()
	b := testbed.Start(t, testbed.Options{Polling: true})
	b.Sim.Fail(githubsim.Fault{Method: "GET", Path: "/repos/*/*/pulls/1/reviews", Times: githubsim.Always})
	b.Open()
	simtest.WaitCheck(t, b.Open(), "in_progress")
}
