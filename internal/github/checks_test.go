package github

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/conclave/conclave/internal/githubsim/simtest"
)

func TestCheckRuns(t *testing.T) {
	t.Parallel()
	w, ctx := newWorld(t, nil), t.Context()
	pull := w.open(t, nil)
	first := CheckRun{
		Name: "conclave", HeadSHA: pull.Head(), ExternalID: "1-1", DetailsURL: "https://conclave.example/1",
		Title: "Waiting", Summary: "for reviewers", Text: "details",
	}
	first.ID = must(w.repo.CreateCheckRun(ctx, first))
	same(t, pull.Check().State(), "in_progress")
	first.Conclusion, first.Text = "success", ""
	simtest.OK(t, w.repo.UpdateCheckRun(ctx, first))
	same(t, pull.Check().State(), "success")

	second := first
	second.Conclusion, second.Summary = "", strings.Repeat("語", maxText)
	second.ID = must(w.repo.CreateCheckRun(ctx, second))
	second.Summary = pull.Check().Output.Summary
	if !utf8.ValidString(second.Summary) || len(second.Summary) < maxText-3 {
		t.Errorf("the summary was cut to %d bytes", len(second.Summary))
	}
	must(w.repo.CreateCheckRun(ctx, CheckRun{Name: "other", HeadSHA: pull.Head()}))
	same(t, must(w.repo.CheckRuns(ctx, pull.Head(), "conclave")), []CheckRun{second, first})
}

func TestOtherChecks(t *testing.T) {
	t.Parallel()
	repo := scripted(t, Config{}, func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, `{"state":"pending","statuses":[{"context":"s1","state":"error"},{"context":"s2","state":"pending"}],
		"check_runs":[{"name":"conclave","app":{"id":1}},{"name":"conclave","conclusion":null,"app":{"id":2}},
		{"name":"r1","conclusion":"skipped","app":null},{"name":"r2","conclusion":"something_new","app":{"id":2}}]}`)
	})
	same(t, must(repo.OtherChecks(t.Context(), "abc")), []Check{
		{"conclave", CheckPending}, {"r1", CheckPassed}, {"r2", CheckFailed}, {"s1", CheckFailed}, {"s2", CheckPending},
	})
	same(t, must(repo.CheckRuns(t.Context(), "abc", "conclave")), []CheckRun{{Name: "conclave"}})
}
