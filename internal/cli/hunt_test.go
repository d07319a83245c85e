package cli_test

import (
	"strings"
	"testing"

	"github.com/conclave/conclave/internal/githubsim"
	"github.com/conclave/conclave/internal/githubsim/simtest"
	"github.com/conclave/conclave/internal/testbed"
	"github.com/conclave/conclave/thread"
)

func TestAHuntIsWatchedReportedAndReleased(t *testing.T) {
	t.Parallel()
	b := testbed.Start(t, testbed.Options{Policy: "autofix: true"})
	_, err := b.Sim.CreateRepo(githubsim.RepoOptions{Name: "acme/site", Public: true})
	simtest.OK(t, err)
	admin := signIn(t, b, testbed.AdminToken)
	admin.start("hunt", "acme/site", "races").expect(2, "hunter role")
	hunter := b.Join("hal", thread.Grant{Roles: []thread.Role{thread.RoleHunter}})
	validator := b.Join("val", thread.Grant{Roles: []thread.Role{thread.RoleValidator}})
	admin.start("hunt", "acme/site", "races").expect(2, "fixer role")

	watch := admin.start("hunt", "acme/site", "races", "--no-autofix", "--watch")
	found, err := hunter.Submit(t.Context(), hunter.Take(thread.KindHunt).ID, thread.HuntSubmission{Findings: []thread.HuntedFinding{
		{Severity: thread.Major, Title: "An injection", Evidence: "e"}, {Severity: thread.Major, Title: "A \x1b[2Jrace", Evidence: "e"},
	}})
	simtest.OK(t, err)
	printed(b, &watch.stdout, "Waiting for a validator")
	for _, security := range []bool{true, false} {
		_, err := validator.Submit(t.Context(), validator.Take(thread.KindValidate).ID, thread.Validation{Real: new(true), Security: new(security), Reason: "Traced."})
		simtest.OK(t, err)
	}
	watch.expect(0, "found     A race", "validated A race", "filed     A race", "2 findings · 1 filed · 1 held")

	held := found.Hunt.ID + "-1"
	report := admin.start("report").expect(0, "conclave finding release "+held, "by val · Traced.", "/issues/1")
	if strings.Index(report, "An injection") > strings.Index(report, "A race") {
		t.Error("the held finding does not come first")
	}
	admin.start("report", "--limit", "1").expect(0, "An injection", "There may be more")
	admin.start("report", found.Hunt.ID, "--json").expect(0, `"held": 1`)
	admin.start("report", "--repo", "acme/shop").expect(0, "0 findings")
	admin.start("finding", "retry", held).expect(2, "only an error")
	admin.start("finding", "dismiss", held, "Mended in private.").expect(0, "dismissed: Mended in private.")
	admin.start("finding", "release", held).expect(0, "released")
}
