package github

import (
	"net/http"
	"testing"
	"time"

	"github.com/conclave/conclave/internal/githubsim"
	"github.com/conclave/conclave/internal/githubsim/simtest"
)

func TestAKnownMissingPermissionCostsOneTokenAMinute(t *testing.T) {
	t.Parallel()
	w, ctx := newWorld(t, nil), t.Context()
	pull := w.open(t, nil)
	simtest.OK(t, w.sim.SetPermissions(w.people.InstallationID(), githubsim.Permissions{"checks": "read"}))
	lastAsked := func(at time.Time) { w.repo.client().grant.renewed.Store(&at) }
	for id := range int64(300) {
		err := w.repo.UpdateCheckRun(ctx, CheckRun{ID: id + 1, Name: "conclave"})
		same(t, is[*PermissionError](err) && Refused(err), true)
		lastAsked(time.Now().Add(time.Hour)) // however slow the machine
	}
	same(t, w.sim.Counts().Billed, 1)
	same(t, len(w.sim.Calls("POST", "**/access_tokens")), 2)
	must(w.repo.CheckRuns(ctx, pull.Head(), "conclave"))

	simtest.OK(t, w.sim.SetPermissions(w.people.InstallationID(), githubsim.Permissions{"checks": "write"}))
	lastAsked(time.Now().Add(-GrantLag))
	wantErr(t, w.repo.UpdateCheckRun(ctx, CheckRun{ID: 1, Name: "conclave"}), ErrNotFound)
}

func TestARefusalDespiteThePermissionStopsNoLaterCall(t *testing.T) {
	t.Parallel()
	w := newWorld(t, nil)
	run := CheckRun{Name: "conclave", HeadSHA: w.open(t, nil).Head()}
	w.repo.client().noteRefusal(request{method: http.MethodPost, path: w.repo.path("/check-runs")}, &PermissionError{Permission: "checks=write"})
	must(w.repo.CreateCheckRun(t.Context(), run))
}

func TestWhatAGrantAllows(t *testing.T) {
	t.Parallel()
	var g grant
	g.accepted.Store(&map[string]string{"contents": "read", "issues": "write"})
	for needed, want := range map[string]bool{
		"issues=read": true, "contents=write": false, "checks=read": false,
		"pull_requests=write; issues=write": true, "issues=write,checks=read": false, "issues=write,contents=read": true,
	} {
		if got := g.allows(needed); got != want {
			t.Errorf("%s: %t", needed, got)
		}
	}
}

func TestARouteKeepsItsRepositoryAndItsKind(t *testing.T) {
	t.Parallel()
	for path, want := range map[string]string{
		"repos/a1/b2/pulls/7/reviews?per_page=100": "GET repos/a1/b2/pulls/*/reviews",
		"repos/a/b/commits/abc1234/status":         "GET repos/a/b/commits/*/status",
		"repos/a/b/contents/x/y.go?ref=main":       "GET repos/a/b/*",
		"installation/repositories":                "GET installation/repositories",
	} {
		same(t, request{method: http.MethodGet, path: path}.route(), want)
	}
}
