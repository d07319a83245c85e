package prune_test

import (
	"context"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/conclave/conclave/internal/githubsim"
	"github.com/conclave/conclave/internal/githubsim/simtest"
	"github.com/conclave/conclave/internal/jobs"
	"github.com/conclave/conclave/internal/journal"
	"github.com/conclave/conclave/internal/prune"
	"github.com/conclave/conclave/internal/reviews"
	"github.com/conclave/conclave/internal/roster"
	"github.com/conclave/conclave/internal/scoreboard"
	"github.com/conclave/conclave/internal/store"
	"github.com/conclave/conclave/internal/testbed"
	"github.com/conclave/conclave/internal/wire"
	"github.com/conclave/conclave/thread"
)

// traces lists the keys and index entries that name a thread or a commit. Pending jobs pass by themselves.
func traces(ctx context.Context, t *testing.T, s store.Store, name string) (found []string) {
	note := func(text string) error {
		if strings.Contains(text, name) && !strings.HasPrefix(text, "live/due") {
			found = append(found, text)
		}
		return nil
	}
	simtest.OK(t, s.Export(ctx, func(key string, _ []byte) error { return note(key) }, func(e store.Entry) error { return note(e.Index + " " + e.Member) }))
	return found
}

func TestOnlyWhatWasClosedBeforeTheDateGoesAndItGoesWhole(t *testing.T) {
	t.Parallel()
	testbed.Each(t, testbed.Options{Policy: "quorum: 1"}, func(t *testing.T, b *testbed.Bed) {
		ctx, reviewer := t.Context(), b.Reviewer("a")
		b.Sim.Freeze(time.Now().Add(-72 * time.Hour))
		merged := b.Open()
		reviewer.Review(testbed.Approve())
		simtest.WaitCheck(t, merged, "success")
		abandoned, bug := b.Open(), testbed.Bug("Divides by zero", testbed.CartPath, 4)
		bug.Body = strings.Repeat("A text of its own. ", 50)
		reviewer.Review(testbed.Object(bug))
		firstHead := simtest.WaitCheck(t, abandoned, "failure").HeadSHA
		simtest.Push(t, abandoned, "more.go", "package shop\n")
		draft, recent, open := b.Open(), b.Open(), b.Open()
		for _, act := range []func() error{merged.Merge, abandoned.Close, draft.Draft} {
			simtest.OK(t, act())
		}
		b.Sim.Freeze(time.Time{})
		simtest.OK(t, recent.Close())
		for _, pull := range []*githubsim.Pull{merged, abandoned} { // so that they have scores, without waiting for the timer
			score := jobs.Mark(jobs.Scores, "", testbed.ThreadID(pull), b.Store.Now())
			simtest.OK(t, b.Store.Commit(ctx, &store.Commit{Adds: []store.Entry{score}}))
		}
		b.Settle()

		request := wire.PruneRequest{Before: time.Now().Add(-24 * time.Hour).Format(time.DateOnly)}
		for _, step := range []struct {
			remove bool
			want   int
		}{{false, 2}, {true, 2}, {true, 0}} {
			request.Remove = step.remove
			if pruned, err := b.Admin.Prune(ctx, request); err != nil || pruned.Threads != step.want || pruned.ByRepo["acme/shop"] != step.want {
				t.Fatalf("%+v: %+v, %v", step, pruned, err)
			}
		}
		for _, name := range []string{testbed.ThreadID(merged), testbed.ThreadID(abandoned), firstHead, abandoned.Head()} {
			if left := traces(ctx, t, b.Store, name); len(left) > 0 {
				t.Errorf("left behind: %q", left)
			}
		}
		if left := traces(ctx, t, b.Store, merged.Head()); !slices.Equal(left, []string{reviews.CheckKey(reviews.Commit(b.Repo.ID(), merged.Head()))}) {
			t.Errorf("of a green commit, only its check's record is to stay: %q", left)
		}
		for pull, state := range map[*githubsim.Pull]string{draft: "closed/draft", recent: "closed/closed", open: "open/waiting"} {
			b.Wait(pull, state)
		}
		audit, err := b.Admin.Audit(ctx)
		if err != nil || audit.Chains != 4 || len(audit.Broken) > 0 {
			t.Errorf("the audit: %+v, %v", audit, err)
		}
		if record := lastRosterEvent(t, b); record.Type != "threads.pruned" || record.Actor != "admin" || !strings.Contains(record.Detail, "acme/shop#2 event ") {
			t.Errorf("the roster's chain ends with %+v", record)
		}

		simtest.OK(t, abandoned.Reopen())
		reviewer.Finish(claim(t, b, reviewer, abandoned), testbed.Approve())
		simtest.WaitCheck(t, abandoned, "success")
	})
}

func claim(t *testing.T, b *testbed.Bed, h *testbed.Harness, pull *githubsim.Pull) *wire.Turn {
	turn, err := h.Claim(t.Context(), b.Wait(pull, "open/waiting").ID, wire.ClaimRequest{})
	simtest.OK(t, err)
	return turn
}

func lastRosterEvent(t *testing.T, b *testbed.Bed) thread.Event {
	doc, err := journal.Load[struct{}](t.Context(), b.Store, "roster")
	simtest.OK(t, err)
	page, err := doc.Events(t.Context(), b.Store, wire.Page{})
	simtest.OK(t, err)
	return page.Events[len(page.Events)-1].Event
}

// meddling lets something happen between the choice of threads and their removal.
type meddling struct {
	store.Store
	meanwhile func()
}

func (m meddling) Export(ctx context.Context, record func(string, []byte) error, entry func(store.Entry) error) error {
	defer m.meanwhile()
	return m.Store.Export(ctx, record, entry)
}

// pruneWhile removes every closed thread.
func pruneWhile(t *testing.T, b *testbed.Bed, meanwhile func()) *wire.Pruned {
	rosters := roster.New(b.Store, testbed.AdminToken)
	admin, err := rosters.Authenticate(t.Context(), testbed.AdminToken)
	simtest.OK(t, err)
	service := &prune.Service{Roster: rosters, Reviews: &reviews.Service{Deps: reviews.Deps{Store: b.Store, Roster: rosters}}, Store: meddling{b.Store, meanwhile}}
	pruned, err := service.Prune(t.Context(), admin, wire.PruneRequest{Before: time.Now().Format(time.RFC3339Nano), Remove: true})
	simtest.OK(t, err)
	return pruned
}

func TestAThreadThatIsReopenedMeanwhileStays(t *testing.T) {
	t.Parallel()
	b := testbed.Start(t, testbed.Options{})
	pull := b.Open()
	simtest.OK(t, pull.Close())
	b.Wait(pull, "closed/closed")
	pruned := pruneWhile(t, b, func() {
		simtest.OK(t, pull.Reopen())
		b.Wait(pull, "open/waiting")
	})
	if found := b.Wait(pull, "open/waiting"); pruned.Threads != 0 || found.Round != 1 || pull.Info().State != "open" {
		t.Errorf("%+v", pruned)
	}
}

func TestAScoreThatIsCountedMeanwhileGoesWithItsThread(t *testing.T) {
	t.Parallel()
	testbed.Each(t, testbed.Options{}, func(t *testing.T, b *testbed.Bed) {
		ctx, pull := t.Context(), b.Open()
		id := testbed.ThreadID(pull)
		simtest.OK(t, pull.Close())
		b.Wait(pull, "closed/closed")
		b.Settle()
		pruned := pruneWhile(t, b, func() {
			simtest.OK(t, b.Store.Commit(ctx, &store.Commit{Adds: []store.Entry{jobs.Mark(jobs.Scores, "", id, b.Store.Now())}}))
			b.Settle()
			if len(traces(ctx, t, b.Store, scoreboard.Key(id))) != 1 {
				t.Error("the thread was not counted")
			}
		})
		if left := traces(ctx, t, b.Store, id); pruned.Threads != 1 || len(left) > 0 {
			t.Errorf("%d threads are gone, and left behind: %q", pruned.Threads, left)
		}
	})
}
