package api_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/conclave/conclave/internal/githubsim"
	"github.com/conclave/conclave/internal/githubsim/simtest"
	"github.com/conclave/conclave/internal/testbed"
	"github.com/conclave/conclave/internal/wire"
	"github.com/conclave/conclave/thread"
)

const laps = 6

// racing runs a test with two ways in: two replicas on Redis, and the one server twice on the embedded store.
func racing(t *testing.T, test func(t *testing.T, near, far rig)) {
	onBothStores(t, func(t *testing.T, r rig) {
		far := r
		if r.Redis != nil {
			far.Bed = &testbed.Bed{Server: r.Replica()}
		}
		test(t, r, far)
	})
}

func TestOfManyRacingClaimsOneWins(t *testing.T) {
	racing(t, func(t *testing.T, near, far rig) {
		var harnesses []*testbed.Harness
		for i := range 16 {
			harnesses = append(harnesses, near.Reviewer(fmt.Sprint("h", i)))
		}
		for range laps {
			path := near.open()
			var claims []func() answer
			for i, h := range harnesses {
				claims = append(claims, []rig{near, far}[i%2].later(h.Token, []string{"POST " + path + "/claim", "POST /v1/turns/next"}[i/2%2], nil))
			}
			lost := func(a answer) bool { return a.Code == thread.TurnHeld || a.status == 204 }
			if won := slices.DeleteFunc(together(claims...), lost); len(won) != 1 || won[0].status != 200 {
				t.Fatalf("%d claims were not turned away: %+v", len(won), won)
			}
		}
	})
}

func TestEveryOfferReachesOneOfManyPolls(t *testing.T) {
	racing(t, func(t *testing.T, near, far rig) {
		ada := near.Reviewer("ada")
		calls := []func() answer{func() answer {
			for range laps {
				if _, err := near.Repo.OpenPull(githubsim.PullOptions{}); err != nil {
					t.Error(err)
				}
			}
			return answer{status: 200}
		}}
		for i := range laps {
			calls = append(calls, []rig{near, far}[i%2].later(ada.Token, "POST /v1/turns/next", `{"wait_seconds": 60}`))
		}
		for _, a := range together(calls...) {
			if a.status != 200 {
				t.Errorf("a poll got %d %s", a.status, a.body)
			}
		}
	})
}

func TestASubmitIsWhollyBeforeAHaltOrRefused(t *testing.T) {
	racing(t, func(t *testing.T, near, far rig) {
		ada := near.Reviewer("ada")
		for range laps {
			path, reviewsAtHalt, halt := near.open(), 0, ""
			submit := together(near.later(ada.Token, "POST "+near.claim(ada, path)+"/submit", approval), func() answer {
				made, err := far.Admin.Halt(t.Context(), wire.HaltRequest{Reason: "a drill"})
				if err == nil {
					halt, reviewsAtHalt = made.ID, len(far.thread(path).Reviews)
				}
				return answer{}
			})[0]
			reviews := len(near.thread(path).Reviews)
			if reviews != reviewsAtHalt || reviews == 1 && submit.status != 200 || reviews == 0 && submit.Code != thread.Halted {
				t.Errorf("%d reviews at the halt and %d after it; the submit got %d %s", reviewsAtHalt, reviews, submit.status, submit.Code)
			}
			ok[any](far, 204, admin, "DELETE /v1/halts/"+halt, nil)
		}
	})
}

func TestAHaltBetweenADecisionAndItsCommitWins(t *testing.T) {
	onBothStores(t, func(t *testing.T, r rig) {
		ada, pull := r.Reviewer("ada"), r.Open()
		r.Sim.Fail(githubsim.Fault{Path: "**/compare/**", Do: func() { // a round's first claim reads its merge base
			if _, err := r.Admin.Halt(t.Context(), wire.HaltRequest{Reason: "a drill"}); err != nil {
				t.Error(err)
			}
		}})
		if _, err := ada.Claim(t.Context(), testbed.ThreadID(pull), wire.ClaimRequest{}); thread.CodeOf(err) != thread.Halted {
			t.Errorf("got %v", err)
		}
	})
}

func TestARevokedApprovalNeverCountsWhicheverWins(t *testing.T) {
	racing(t, func(t *testing.T, near, far rig) {
		ada := near.Reviewer("ada")
		for lap := range laps {
			path, eve := near.open(), near.Reviewer(fmt.Sprint("eve", lap))
			near.review(ada, path, approval)
			answers := together(
				near.later(eve.Token, "POST "+near.claim(eve, path)+"/submit", approval),
				far.later(admin, "DELETE /v1/harnesses/"+eve.Slug, nil),
			)
			got := near.thread(path)
			if submit := answers[0]; submit.status != 200 && submit.status != 401 || testbed.State(got) != "open/waiting" || len(got.Approvals) != 1 {
				t.Errorf("the submit got %d; the thread is %s, approved by %v", submit.status, testbed.State(got), got.Approvals)
			}
		}
		near.Settle()
		for _, pull := range near.Repo.Pulls() {
			if pull.Check().Passes() {
				t.Errorf("#%d is green", pull.Number())
			}
		}
	})
}

func TestOfTwoRacingPlacementsOneIsMade(t *testing.T) {
	racing(t, func(t *testing.T, near, far rig) {
		near.connected("ada")
		near.connected("bob")
		for lap := range laps {
			path := near.open()
			first := wire.PlacementRequest{Harness: "ada", IdempotencyKey: "k"}
			second := []wire.PlacementRequest{first, {Harness: "bob", IdempotencyKey: "other"}, {Harness: "bob", IdempotencyKey: "k"}}[lap%3]
			want := []thread.Code{"", thread.Reserved, thread.IdempotencyKeyReused}[lap%3]
			a := together(near.later(admin, "POST "+path+"/placements", first), far.later(admin, "POST "+path+"/placements", second))
			if a[0].Code+a[1].Code != want || want == "" && string(a[0].body) != string(a[1].body) {
				t.Errorf("got %s and %s, want a placement and %q", a[0].body, a[1].body, want)
			}
			if a := near.do(admin, "GET "+path+"/placements/P2", nil); a.status != 404 {
				t.Errorf("there is a second placement: %s", a.body)
			}
		}
	})
}

func TestAPushNeverInheritsARacingVerdict(t *testing.T) {
	racing(t, func(t *testing.T, near, far rig) {
		ada, bob := near.Reviewer("ada"), near.Reviewer("bob")
		for range laps {
			pull := near.Open()
			path := threadPath(testbed.ThreadID(pull))
			near.review(ada, path, approval)
			turn := near.claim(bob, path)
			near.Sim.SetMode(githubsim.Hold)
			simtest.Push(t, pull, "more.go", "package shop\n")
			near.Sim.SetMode(githubsim.Send)
			submit := together(far.later(bob.Token, "POST "+turn+"/submit", approval), func() answer {
				near.Sim.Release(near.Sim.Held()...)
				return answer{}
			})[0]
			if got := near.Wait(pull, "open/waiting"); submit.status != 200 || len(got.Approvals) != 0 || len(got.Reviews) != 2 || got.ReviewCount != 0 {
				t.Errorf("the submit got %d; the new head has the approvals %v and %d reviews", submit.status, got.Approvals, got.ReviewCount)
			}
		}
		near.Settle()
		for _, pull := range near.Repo.Pulls() {
			if slices.ContainsFunc(near.Repo.CheckHistory(pull.Head()), githubsim.CheckRun.Passes) {
				t.Errorf("the new head of #%d has been green", pull.Number())
			}
		}
	})
}
