package web_test

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/conclave/conclave/internal/githubsim"
	"github.com/conclave/conclave/internal/githubsim/simtest"
	"github.com/conclave/conclave/internal/testbed"
	"github.com/conclave/conclave/internal/web"
	"github.com/conclave/conclave/internal/wire"
	"github.com/conclave/conclave/thread"
)

const ok = http.StatusOK

func TestEmptyAndMissingPagesSayWhatToDo(t *testing.T) {
	u := start(t, testbed.Options{}).admin()
	u.get("/").has(ok, "No threads yet")
	u.get("/hunts").has(ok, "No hunts yet")
	u.get("/harnesses?days=x").has(ok, "No reviews in this period")
	u.get("/threads?done=words").has(ok).lacks("banner")
	u.get("/threads/1-1").has(http.StatusNotFound, "no such thread")
	u.get("/nowhere").has(http.StatusNotFound, "no page at this address")
	u.get("/static/nothing.css").has(http.StatusNotFound)
	u.get("/v1/nowhere").has(http.StatusNotFound, `"code":"not_found"`)
	for _, bad := range []string{"/threads?state=x", "/threads?cursor=x", "/threads?repo=x", "/threads?q=%zz", "/hunts?show=x", "/hunts?cursor=x"} {
		u.get(bad).has(http.StatusUnprocessableEntity, "That did not work")
	}
}

func TestThreadsComeByUrgencyAndCanBeFound(t *testing.T) {
	r := start(t, testbed.Options{})
	outside := simtest.Open(t, r.Repo.As("stranger"), githubsim.PullOptions{Title: "From outside", Fork: true})
	r.Wait(outside, "escalated/needs_maintainer")
	blocked := r.blocked(r.Repo, "Averages", bug)
	r.open(simtest.Repo(t, r.Sim, "acme/site"), "Newest")
	u := r.admin()
	u.get("/").has(ok, "From outside", "Averages", "1 finding confirmed", "Newest")
	for _, query := range []string{
		"q=AVERAGES+dev", "q=division", "q=" + blocked.Head()[:8], "q=" + url.QueryEscape(blocked.URL()+"/files"), "state=changes_requested", "repo=Acme/Shop&q=%232",
	} {
		u.get("/threads?"+query).has(ok, ">Averages<").lacks("Newest", "From outside")
	}
	u.get("/threads?q=averages+newest").has(ok, "No thread matches")

	u.get(pathOf(outside)).has(ok, "Admit for review")
	u.post(pathOf(outside)+"/review", "head_sha", outside.Head()).has(ok, "A fresh round has started", "Round 2", "restarted by admin")
}

func TestASearchSaysHowFarItLookedAndGoesOn(t *testing.T) {
	r := start(t, testbed.Options{})
	r.open(r.Repo, "The needle")
	for number := 2; number <= 310; number++ {
		pull, err := r.Repo.PutSynthetic(githubsim.SyntheticPull{Number: number, Title: "Hay"})
		simtest.OK(t, err)
		_, err = r.Admin.Announce(t.Context(), pull.URL())
		simtest.OK(t, err)
	}
	u := r.admin()
	first := u.get("/threads?q=needle").has(ok, "No match so far", "looked at 300 threads")
	u.get(first.after(`rel="next" href="`, `"`)).has(ok, "The needle").lacks("Search older")
	if rows := strings.Count(u.get("/threads?state=open").has(ok, "Older threads").body, `class="title"`); rows != 25 {
		t.Errorf("a page has %d rows", rows)
	}
}

func TestAThreadShowsEveryVoteTheCodeAndTheCost(t *testing.T) {
	r := start(t, testbed.Options{})
	pull, said := r.open(r.Repo, "Averages"), testbed.Object(bug, testbed.Bug("Lost file", "gone.go", 1), testbed.Bug("Far line", testbed.CartPath, 900))
	said.Usage, said.Note = &thread.Usage{Model: "m1", CostUSD: 0.25}, "A **careful** look."
	r.a.Review(said)
	long := "It cannot be empty. " + strings.Repeat("Really. ", 40) + "The end."
	r.b.Review(testbed.Object())
	simtest.Push(t, pull, testbed.CartPath, "package shop\n")
	r.Wait(pull, "")
	r.b.Review(thread.Submission{Stance: thread.StanceConfirm, Verdict: thread.RequestChanges, Votes: []thread.SubmittedVote{{Finding: "F1", Vote: thread.Deny, Reason: long}}})

	r.admin().get(pathOf(pull)).
		has(ok, "$0.25", "Findings and votes", "Division by zero", "Raised", "Confirms", "no longer counts", "Denies", "It cannot be empty").
		has(ok, `<mark data-line="4">`+"\treturn sum(prices) / len(prices)</mark>", "The end.", "no such file", "The file ends at line 6").
		has(ok, "Timeline", "Round 1", "ada", "requested changes", "m1", "raised F1, F2 and F3", "<strong>careful</strong>", "Round 2", "bob")
}

func TestAPageDoesWithoutTheCodeThatGitHubWithholds(t *testing.T) {
	r := start(t, testbed.Options{})
	r.Console.WaitForFiles(web.FilePatience)
	pull, u := r.blocked(r.Repo, "Averages", bug), r.admin()
	const files = "/repos/*/*/contents/" + testbed.CartPath
	defer r.Sim.Fail(githubsim.Fault{Path: files, Hang: true, Times: githubsim.Always})()
	u.get(pathOf(pull)).has(ok, bug.Title, "GitHub did not give the code")
}

func TestAnOverrideIsForTheHeadThatWasSeen(t *testing.T) {
	r := start(t, testbed.Options{})
	pull, u := r.blocked(r.Repo, "Averages", bug), r.person(githubsim.Maintainer)
	seen := u.get(pathOf(pull)).after(`name="head_sha" value="`, `"`)
	simtest.Push(t, pull, "more.go", "package shop\n")
	r.Wait(pull, "")
	u.post(pathOf(pull)+"/override", "head_sha", seen, "reason", "An urgent fix").has(http.StatusConflict, "The head is now", "An urgent fix", pathOf(pull))
	u.post(pathOf(pull)+"/override", "head_sha", pull.Head(), "reason", "An urgent fix").has(ok, "Overridden by "+githubsim.Maintainer)
	simtest.WaitCheck(t, pull, "success")
}

func TestAnAdminRunsTheRoster(t *testing.T) {
	r := start(t, testbed.Options{})
	ctx, u := t.Context(), r.admin()
	r.open(r.Repo, "Averages")
	simtest.OK(t, r.a.Release(ctx, r.a.Take().ID, wire.ReleaseRequest{Reason: "the agent crashed"}))
	simtest.OK(t, r.b.Release(ctx, r.b.Take().ID, wire.ReleaseRequest{Reason: "quota", RetryAfterSeconds: 600}))
	u.get("/harnesses").has(ok, ">ada<", "Failing", "the agent crashed", ">bob<", "Paused")
	turn := r.a.Take()
	u.get("/harnesses").has(ok, ">ada<", "Reviewing", "acme/shop#1")
	r.a.Finish(turn, testbed.Approve())
	u.get("/harnesses").has(ok, ">ada<", "Connected").lacks("Failing")

	code := u.post("/invites", "family", "Cleo", "repos", "acme/*, other/site", "role", "hunter", "role", "fixer").after("conclave join ", " ")
	_, err := r.Admin.Join(ctx, wire.JoinRequest{Code: code, Slug: "cleo"})
	simtest.OK(t, err)
	u.post("/harnesses/bob/revoke").has(ok, "The harness is revoked", ">cleo<", "hunter, fixer", "acme/* other/site").lacks(">bob<")
	u.post("/invites", "family", "x").has(http.StatusUnprocessableEntity, "must name at least one repository")

	resume := u.post("/halts", "repo", "acme/shop", "reason", "An incident").has(ok, "acme/shop is halted", "An incident").after(`action="/halts/`, `"`)
	r.person(reader).get("/").has(ok, "acme/shop is halted").lacks("Resume")
	r.person("nobody").get("/").has(ok).lacks("halted")
	u.post("/halts/"+resume).has(ok, "Work has resumed").lacks("is halted")
}

func TestTheScoreboardCoversWhatOneCanRead(t *testing.T) {
	r := start(t, testbed.Options{})
	r.blocked(simtest.Repo(t, r.Sim, "acme/vault"), "Secret plans", bug)
	r.blocked(r.Repo, "Averages", bug)
	admin := r.admin()
	r.Eventually("both threads are counted", func() error {
		if !strings.Contains(admin.get("/harnesses").body, `"Confirmed">2<`) {
			return errors.New("they are not")
		}
		return nil
	})
	r.person(reader).get("/harnesses?days=7").has(ok, "ada", "100%", `"Confirmed">1<`, "Latest: ada 1; bob 0;")
	r.person("nobody").get("/harnesses").has(ok, "No reviews in this period")
}

func TestHuntsShowTheirTrailAndKeepAHeldFaultForTheAdmin(t *testing.T) {
	r := start(t, testbed.Options{})
	public, err := r.Sim.CreateRepo(githubsim.RepoOptions{Name: "acme/site", Public: true})
	simtest.OK(t, err)
	simtest.OK(t, public.SetRole("paul", "read"))
	hunter := r.Join("hunter", thread.Grant{Roles: []thread.Role{thread.RoleHunter}})
	validator := r.Join("validator", thread.Grant{Roles: []thread.Role{thread.RoleValidator}})
	started, err := r.Admin.StartHunt(t.Context(), wire.HuntRequest{Repo: "acme/site", Prompt: "Look for holes"})
	simtest.OK(t, err)
	_, err = hunter.Submit(t.Context(), hunter.Take(thread.KindHunt).ID, thread.HuntSubmission{Findings: []thread.HuntedFinding{
		{Severity: thread.Major, Title: "An open door", Body: "Anybody gets in.", Evidence: "Line one."},
	}})
	simtest.OK(t, err)
	paul := r.person("paul")
	_, err = validator.Submit(t.Context(), validator.Take(thread.KindValidate).ID, thread.Validation{Real: new(true), Security: new(true), Reason: "I walked through it."})
	simtest.OK(t, err)
	admin := r.admin()
	shows := func(path, text string) {
		r.Eventually(path+" shows "+text, func() error {
			if !strings.Contains(admin.get(path).body, text) {
				return fmt.Errorf("no %q", text)
			}
			return nil
		})
	}
	shows("/hunts?show=attention", "An open door")
	release := admin.get("/hunts?hunt="+started.ID).has(ok, "Look for holes", "An open door", "Found", "Validated", "Held", "I walked through it.").after(`action="/findings/`, `"`)
	paul.get("/hunts").has(ok, "Look for holes", "A security fault").lacks("open door", "Anybody gets in", "Line one", "walked")
	paul.post("/findings/" + release).has(http.StatusForbidden)
	private, err := r.Admin.StartHunt(t.Context(), wire.HuntRequest{Repo: "acme/shop", Prompt: "A private matter"})
	simtest.OK(t, err)
	paul.get("/hunts").has(ok, "Look for holes").lacks("A private matter")
	paul.get("/hunts?hunt=" + private.ID).has(http.StatusNotFound)
	admin.post("/findings/"+started.ID+"-1/dismiss", "reason", "Mended in private.").has(ok, "is dismissed", "Mended in private.")
	admin.get("/hunts?show=attention").lacks("An open door")
	admin.post("/findings/"+release).has(ok, "is released")
	shows("/hunts?show=filed", "/acme/site/issues/1")
	paul.get("/hunts").has(ok, "An open door")
}
