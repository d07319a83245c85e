package api_test

import (
	"strings"
	"testing"
	"time"

	"github.com/conclave/conclave/internal/githubsim/simtest"
	"github.com/conclave/conclave/internal/testbed"
	"github.com/conclave/conclave/internal/wire"
	"github.com/conclave/conclave/thread"
)

// connected joins a reviewer that has asked for a turn. No thread must be on offer yet.
func (r rig) connected(slug string) *testbed.Harness {
	r.t.Helper()
	h := r.Reviewer(slug)
	ok[any](r, 204, h.Token, "POST /v1/turns/next", nil)
	return h
}

func TestAPlacementReservesTheTurnAndCarriesItsBudget(t *testing.T) {
	r := start(t, testbed.Options{})
	ada, bob, boss := r.connected("ada"), r.connected("bob"), r.as("boss", thread.RoleOrchestrator)
	r.Reviewer("away")
	path := r.open()
	place := "POST " + path + "/placements"
	request := wire.PlacementRequest{Harness: "ada", IdempotencyKey: "k", Budget: thread.Budget{WallSeconds: 300, MaxSteps: 7}}
	r.refuses([]refusal{
		{bob.Token, place, request, 403, thread.Forbidden, "orchestrator"},
		{boss.Token, place, `{"harness": "ada"}`, 422, thread.Invalid, "idempotency_key"},
		{boss.Token, place, `{"harness": "nobody", "idempotency_key": "k"}`, 422, thread.Invalid, "harness"},
		{boss.Token, place, `{"harness": "away", "idempotency_key": "k"}`, 409, thread.HarnessOffline, "away"},
	}...)
	placed := ok[wire.Placement](r, 201, boss.Token, place, request)
	if again := ok[wire.Placement](r, 201, boss.Token, place, request); again != placed {
		t.Errorf("a retry got %+v after %+v", again, placed)
	}
	r.refuses([]refusal{
		{boss.Token, place, `{"harness": "bob", "idempotency_key": "k"}`, 409, thread.IdempotencyKeyReused, ""},
		{bob.Token, "POST " + path + "/claim", nil, 409, thread.Reserved, "ada"},
		{boss.Token, "GET " + path + "/placements/P9", nil, 404, thread.NotFound, "placement"},
	}...)
	ok[any](r, 204, bob.Token, "POST /v1/turns/next", nil)
	turn := ada.Take()
	if turn.Budget.MaxSteps != 7 || turn.Budget.Deadline.After(r.Store.Now().Add(300*time.Second)) {
		t.Errorf("the budget is %+v", turn.Budget)
	}
	ada.Finish(turn, testbed.Approve())
	if got := ok[wire.Placement](r, 200, boss.Token, "GET "+path+"/placements/"+placed.ID, nil); got.Status != "submitted" {
		t.Errorf("the placement is %s", got.Status)
	}
}

func TestAHarnessThatBecomesAnAuthorCannotSubmit(t *testing.T) {
	r := start(t, testbed.Options{})
	path, both := r.open(), r.as("both", thread.RoleReviewer, thread.RoleAuthor)
	r.review(r.Reviewer("ada"), path, bug)
	turn := r.claim(both, path)
	ok[any](r, 201, both.Token, "POST "+path+"/findings/F1/replies", `{"body": "I meant that."}`)
	r.refuses(refusal{both.Token, "POST " + turn + "/submit", testbed.Approve(testbed.Vote("F1", thread.Deny)), 403, thread.ReviewerNotSeparate, ""})
}

func TestAHaltOutlastsARenameUntilItIsLifted(t *testing.T) {
	r := start(t, testbed.Options{})
	first, second, ada, bob := r.open(), r.open(), r.Reviewer("ada"), r.Reviewer("bob")
	local := r.Join("local", thread.Grant{Repos: []string{"other/*"}, Roles: []thread.Role{thread.RoleAdmin}})
	turn := r.claim(ada, first)
	halt := ok[thread.Halt](r, 201, admin, "POST /v1/halts", `{"repo": "ACME/shop", "reason": "a drill"}`)
	simtest.OK(t, r.Repo.Rename("store"))
	r.refuses([]refusal{
		{ada.Token, "POST " + turn + "/submit", approval, 409, thread.Halted, "a drill"},
		{bob.Token, "POST " + second + "/claim", nil, 409, thread.Halted, "a drill"},
		{bob.Token, "POST /v1/halts", `{"reason": "Mine."}`, 403, thread.Forbidden, "admin"},
		{local.Token, "POST /v1/halts", `{"reason": "Mine."}`, 403, thread.Forbidden, "*/*"},
		{local.Token, "DELETE /v1/halts/" + halt.ID, nil, 403, thread.Forbidden, ""},
		{admin, "POST /v1/halts", `{"repo": "shop", "reason": "Mine."}`, 422, thread.Invalid, "repo"},
		{admin, "POST /v1/halts", nil, 422, thread.Invalid, "reason"},
		{admin, "DELETE /v1/halts/none", nil, 404, thread.NotFound, ""},
	}...)
	if repo := r.thread(first).Repo; repo != "acme/store" {
		t.Errorf("the thread is on %s", repo)
	}
	ok[any](r, 204, bob.Token, "POST /v1/turns/next", nil)
	if seen, unseen := ok[wire.Halts](r, 200, bob.Token, "GET /v1/halts", nil), ok[wire.Halts](r, 200, local.Token, "GET /v1/halts", nil); len(seen.Halts) != 1 || len(unseen.Halts) != 0 {
		t.Errorf("in scope the halts are %v, and outside it %v", seen, unseen)
	}
	ok[any](r, 204, admin, "DELETE /v1/halts/"+halt.ID, nil)
	ok[any](r, 200, ada.Token, "POST "+turn+"/submit", approval)
	bob.Take()
}

func TestAnInviteIsSpentOnceAndGrantsNoMoreThanItsMaker(t *testing.T) {
	onBothStores(t, func(t *testing.T, r rig) {
		ada := r.Reviewer("ada")
		local := r.Join("local", thread.Grant{Repos: []string{"acme/*"}, Roles: []thread.Role{thread.RoleAdmin}})
		code := ok[wire.Invite](r, 201, local.Token, "POST /v1/invites", `{"family": "gpt", "repos": ["acme/shop"], "roles": ["Advisor"]}`).Code
		join := func(slug string) wire.JoinRequest { return wire.JoinRequest{Code: code, Slug: slug} }
		r.refuses([]refusal{
			{ada.Token, "POST /v1/invites", `{"family": "gpt", "repos": ["acme/*"]}`, 403, thread.Forbidden, "admin"},
			{local.Token, "POST /v1/invites", `{"family": "gpt", "repos": ["*/*"]}`, 403, thread.Forbidden, "*/*"},
			{admin, "POST /v1/invites", `{"family": "gpt"}`, 422, thread.Invalid, "repos"},
			{admin, "POST /v1/invites", `{"family": "gpt", "repos": ["a/b"], "parent": "nobody"}`, 422, thread.Invalid, "parent"},
			{"", "POST /v1/join", `{"code": "guess", "slug": "eve"}`, 403, thread.InviteInvalid, ""},
			{"", "POST /v1/join", join("ada"), 409, thread.SlugTaken, "ada"},
			{"", "POST /v1/join", join("github"), 422, thread.SlugReserved, "github"},
			{"", "POST /v1/join", join("Not a slug"), 422, thread.Invalid, "slug"},
			{ada.Token, "GET /v1/harnesses", nil, 403, thread.Forbidden, ""},
			{ada.Token, "DELETE /v1/harnesses/local", nil, 403, thread.Forbidden, ""},
			{ada.Token, "POST /v1/harnesses/local/token", nil, 403, thread.Forbidden, ""},
			{local.Token, "DELETE /v1/harnesses/ada", nil, 403, thread.Forbidden, ""},
			{local.Token, "POST /v1/harnesses/ada/token", nil, 403, thread.Forbidden, ""},
			{admin, "DELETE /v1/harnesses/nobody", nil, 404, thread.NotFound, ""},
		}...)
		answers := together(r.later("", "POST /v1/join", join("one")), r.later("", "POST /v1/join", join("two")))
		if answers[0].status+answers[1].status != 201+403 {
			t.Errorf("two joins with one code got %d and %d", answers[0].status, answers[1].status)
		}
		for key, value := range r.records() {
			if strings.Contains(key+value, ada.Token) || strings.Contains(key+value, code) {
				t.Errorf("%s holds a secret", key)
			}
		}
	})
}

func TestRotationKeepsTheTurnAndRevocationTakesGreenBack(t *testing.T) {
	onBothStores(t, func(t *testing.T, r rig) {
		pull, ada, bob := r.Open(), r.Reviewer("ada"), r.Reviewer("bob")
		path := threadPath(testbed.ThreadID(pull))
		turn := r.claim(ada, path)
		token := ok[wire.Credential](r, 200, ada.Token, "POST /v1/harnesses/ada/token", nil).Token
		r.refuses(refusal{ada.Token, "POST " + turn + "/submit", approval, 401, thread.Unauthenticated, ""})
		ok[any](r, 200, token, "POST "+turn+"/submit", approval)
		r.review(bob, path, approval)
		simtest.WaitCheck(t, pull, "success")

		ok[any](r, 204, admin, "DELETE /v1/harnesses/ada", nil)
		if got := r.thread(path); testbed.State(got) != "open/waiting" || len(got.Approvals) != 1 {
			t.Errorf("the thread is %s, approved by %v", testbed.State(got), got.Approvals)
		}
		simtest.WaitCheck(t, pull, "in_progress")
		code := ok[wire.Invite](r, 201, admin, "POST /v1/invites", `{"family": "gpt", "repos": ["*/*"]}`).Code
		r.refuses([]refusal{
			{token, "GET /v1/me", nil, 401, thread.Unauthenticated, ""},
			{admin, "POST /v1/harnesses/ada/token", nil, 404, thread.NotFound, ""},
			{"", "POST /v1/join", wire.JoinRequest{Code: code, Slug: "ada"}, 409, thread.SlugTaken, ""},
		}...)
		r.Reviewer("eve").Review(testbed.Approve())
		simtest.WaitCheck(t, pull, "success")
	})
}
