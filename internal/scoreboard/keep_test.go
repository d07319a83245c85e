package scoreboard_test

import (
	"fmt"
	"testing"

	"github.com/conclave/conclave/internal/githubsim/simtest"
	"github.com/conclave/conclave/internal/jobs"
	"github.com/conclave/conclave/internal/repos"
	"github.com/conclave/conclave/internal/roster"
	"github.com/conclave/conclave/internal/scoreboard"
	"github.com/conclave/conclave/internal/store"
	"github.com/conclave/conclave/internal/testbed"
	"github.com/conclave/conclave/internal/wire"
)

func TestEachChangeCountsOnceHoweverOftenItsJobRuns(t *testing.T) {
	t.Parallel()
	testbed.Each(t, testbed.Options{}, func(t *testing.T, b *testbed.Bed) {
		ctx, pull := t.Context(), b.Open()
		if b.Redis != nil {
			b.Replica()
		}
		scores := &scoreboard.Service{Store: b.Store, Repos: repos.New(b.Store, nil, repos.Defaults{})}
		expect := func(want string) {
			t.Helper()
			for range 3 {
				mark := jobs.Mark(jobs.Scores, "", testbed.ThreadID(pull), b.Store.Now())
				simtest.OK(t, b.Store.Commit(ctx, &store.Commit{Adds: []store.Entry{mark}}))
				b.Settle()
			}
			board, err := scores.Read(ctx, &roster.Admin().Grant, 90)
			simtest.OK(t, err)
			var got string
			for _, f := range board.Families {
				got += fmt.Sprintf("%s: %d turns, %d confirmed, %d dismissed; ", f.Name, f.Until()[89].Turns, f.Confirmed, f.Dismissed)
			}
			if got != want {
				t.Errorf("got  %s\nwant %s", got, want)
			}
		}
		b.Reviewer("ada").Review(testbed.Object(testbed.Bug("Division by zero", testbed.CartPath, 4)))
		b.Reviewer("bob").Review(testbed.Object())
		expect("ada: 1 turns, 1 confirmed, 0 dismissed; bob: 1 turns, 0 confirmed, 0 dismissed; ")
		_, err := b.Admin.Dismiss(ctx, testbed.ThreadID(pull), "F1", wire.DismissRequest{Reason: "It is never empty."})
		simtest.OK(t, err)
		expect("ada: 1 turns, 0 confirmed, 1 dismissed; bob: 1 turns, 0 confirmed, 0 dismissed; ")
	})
}
