package github

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/conclave/conclave/internal/githubsim"
	"github.com/conclave/conclave/internal/githubsim/simtest"
)

func numbers(pulls []Pull, err error) []int {
	return each(must(pulls, err), func(p Pull) int { return p.Number })
}

func TestAPullRequest(t *testing.T) {
	t.Parallel()
	w := newWorld(t, nil)
	pull := simtest.Open(t, w.people.As("guest"), githubsim.PullOptions{
		Title: "Café", Body: "why", Branch: "idea", Fork: true, Draft: true, Labels: []string{"bug"},
	})
	info := pull.Info()
	want := Pull{
		RepoID: w.people.ID(), Repo: "acme/shop", Number: pull.Number(), URL: pull.URL(), Title: "Café", Body: "why",
		Author: User{Login: "guest"}, State: "open", Draft: true, Labels: []string{"bug"},
		CreatedAt: info.CreatedAt, UpdatedAt: info.UpdatedAt, HeadSHA: pull.Head(), HeadRef: "idea",
		HeadRepoID: info.Head.Repo.ID, HeadOwner: "guest", BaseRef: "main", BaseSHA: info.Base.SHA, ChangedFiles: 1,
	}
	for range 3 { // in the end from the cache
		got := must(w.repo.Pull(t.Context(), pull.Number()))
		want.Mergeable = got.Mergeable
		same(t, got, want)
	}
	same(t, must(w.repo.CommitAuthors(t.Context(), pull.Number())), Authors{Logins: []string{"guest"}, Head: pull.Head()})

	simtest.OK(t, pull.DeleteFork())
	got := must(w.repo.Pull(t.Context(), pull.Number()))
	same(t, []any{got.Fork(), got.HeadOwner}, []any{true, ""})
	wantErr(t, errOf(w.repo.Pull(t.Context(), 99)), ErrNotFound)
}

func TestListsOfPullRequests(t *testing.T) {
	t.Parallel()
	w, ctx := newWorld(t, nil), t.Context()
	start, shared := time.Now().Add(-time.Hour).Truncate(time.Second), strings.Repeat("a", 40)
	put := func(number int, head string) {
		must(w.people.PutSynthetic(githubsim.SyntheticPull{Number: number, HeadSHA: head, UpdatedAt: start.Add(time.Duration(number) * time.Second)}))
	}
	put(1, shared)
	put(2, "")
	put(3, shared)
	same(t, numbers(w.repo.OpenPulls(ctx)), []int{3, 2, 1})
	w.sim.ResetCalls()
	same(t, numbers(w.repo.PullsOnCommit(ctx, shared, []int{1, 2, 77})), []int{3, 1})
	same(t, w.sim.Counts(), githubsim.Counts{Reads: 1})

	for number := 4; number <= 250; number++ {
		put(number, "")
	}
	same(t, len(must(w.repo.OpenPulls(ctx))), 250)
	onCommit := numbers(w.repo.PullsOnCommit(ctx, shared, []int{1, 2, 999}))
	same(t, slices.Sorted(slices.Values(onCommit)), []int{1, 3})

	same(t, numbers(w.repo.RecentPulls(ctx, start.Add(249500*time.Millisecond))), []int{250, 249})
	w.sim.ResetCalls()
	same(t, numbers(w.repo.RecentPulls(ctx, time.Now())), nil)
	same(t, w.sim.Counts(), githubsim.Counts{Reads: 1})
	simtest.OK(t, w.people.Pull(2).Close())
	same(t, numbers(w.repo.RecentPulls(ctx, start.Add(time.Minute*30))), []int{2})
}

func TestWhoCanWrite(t *testing.T) {
	t.Parallel()
	w := newWorld(t, nil)
	for role, want := range map[string]bool{"admin": true, "maintain": true, "write": true, "triage": false, "read": false, "none": false} {
		simtest.OK(t, w.people.SetRole("ann", role))
		same(t, must(w.repo.CanWrite(t.Context(), "ann")), want)
	}
	same(t, must(w.repo.CanWrite(t.Context(), "nobody[bot]")), false)
	simtest.OK(t, w.people.RemoveFromInstallation())
	wantErr(t, errOf(w.repo.CanWrite(t.Context(), githubsim.Maintainer)), ErrRepoGone)
}
