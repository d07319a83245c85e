package api_test

import (
	"fmt"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/conclave/conclave/internal/githubsim"
	"github.com/conclave/conclave/internal/githubsim/simtest"
	"github.com/conclave/conclave/internal/testbed"
	"github.com/conclave/conclave/internal/wire"
	"github.com/conclave/conclave/thread"
)

func TestAnnouncingReadsTheHeadFromGitHubOnce(t *testing.T) {
	r := start(t, testbed.Options{})
	ada, viewer := r.Reviewer("ada"), r.as("viewer", thread.RoleViewer)
	r.Settle()
	r.Sim.SetMode(githubsim.Drop)
	pull := simtest.Open(t, r.Repo, githubsim.PullOptions{})
	announce := func(url string) wire.AnnounceRequest { return wire.AnnounceRequest{PRURL: url} }
	if got := ok[wire.Thread](r, 200, ada.Token, "POST /v1/threads", announce(pull.URL())); got.HeadSHA != pull.Head() || got.Round != 1 {
		t.Errorf("the thread is %+v", got)
	}
	r.Settle()
	before := r.records()
	ok[wire.Thread](r, 200, ada.Token, "POST /v1/threads", announce(strings.Replace(pull.URL(), "acme", "ACME", 1)+"/files#top"))
	r.unchangedSince(before)
	r.refuses([]refusal{
		{viewer.Token, "POST /v1/threads", announce(pull.URL()), 403, thread.Forbidden, "viewer"},
		{ada.Token, "POST /v1/threads", announce(pull.URL() + "99"), 404, thread.NotFound, "199"},
		{ada.Token, "POST /v1/threads", announce(r.Sim.URL() + "/acme/none/pull/1"), 404, thread.NotFound, "installed"},
		{ada.Token, "POST /v1/threads", announce("acme/shop#1"), 422, thread.Invalid, "pr_url"},
	}...)
}

func TestWhatIsOutOfScopeDoesNotExist(t *testing.T) {
	r := start(t, testbed.Options{})
	pull := r.Open()
	path := threadPath(testbed.ThreadID(pull))
	stranger := r.Join("stranger", thread.Grant{Repos: []string{"other/*"}, Roles: []thread.Role{thread.RoleAdmin, thread.RoleReviewer, thread.RoleAuthor}})
	refusals := []refusal{{stranger.Token, "POST /v1/threads", wire.AnnounceRequest{PRURL: pull.URL()}, 404, thread.NotFound, ""}}
	for _, call := range []string{
		"GET ", "GET /events", "GET /placements/P1", "POST /claim", "POST /resolve", "POST /override", "POST /review", "POST /placements",
		"POST /fixes", "POST /findings/F1/dismiss", "POST /findings/F1/replies",
	} {
		refusals = append(refusals, refusal{stranger.Token, strings.Replace(call, " ", " "+path, 1), nil, 404, thread.NotFound, "no thread in your scope"})
	}
	r.refuses(refusals...)
	for _, query := range []string{"", "repo=acme/shop", "claimable=true", "pr_url=" + url.QueryEscape(pull.URL())} {
		if a := r.do(stranger.Token, "GET /v1/threads?"+query, nil); string(a.body) != `{"threads":[],"next_cursor":null}` {
			t.Errorf("%q lists %s", query, a.body)
		}
	}
	ok[any](r, 204, stranger.Token, "POST /v1/turns/next", nil)
}

// walk reads a list two at a time, and returns one field of each item.
func (r rig) walk(token, path, list, field string) (values []string) {
	r.t.Helper()
	for cursor := ""; ; {
		page := ok[map[string]any](r, 200, token, "GET "+path+"limit=2&cursor="+url.QueryEscape(cursor), nil)
		items, _ := page[list].([]any)
		for _, item := range items {
			values = append(values, fmt.Sprint(item.(map[string]any)[field]))
		}
		if cursor, _ = page["next_cursor"].(string); cursor == "" {
			return values
		} else if len(items) != 2 {
			r.t.Fatalf("%s: a page that is not the last has %d items", path, len(items))
		}
	}
}

func TestListsPageAndFilter(t *testing.T) {
	onBothStores(t, func(t *testing.T, r rig) {
		var paths []string
		for range 5 {
			paths = append(paths, r.open())
		}
		ada, bob, eve := r.Reviewer("ada"), r.Reviewer("bob"), r.Join("eve", thread.Grant{Repos: []string{"acme/s*"}})
		r.review(ada, paths[1], approval)
		r.review(bob, paths[1], approval)
		r.review(ada, paths[2], approval)
		for _, tc := range []struct{ token, path, list, field, want string }{
			{admin, "/v1/threads?", "threads", "number", "5 4 3 2 1"},
			{eve.Token, "/v1/threads?", "threads", "number", "5 4 3 2 1"},
			{admin, "/v1/threads?repo=Acme/Shop&state=open&", "threads", "number", "5 4 3 1"},
			{admin, "/v1/threads?state=resolved&", "threads", "number", "2"},
			{admin, "/v1/threads?pr_url=" + url.QueryEscape(r.Repo.Pull(4).URL()) + "&", "threads", "number", "4"},
			{ada.Token, "/v1/threads?claimable=true&", "threads", "number", "1 4 5"},
			{admin, "/v1/harnesses?", "harnesses", "slug", "ada bob eve"},
			{admin, "/v1/roster/events?", "events", "seq", "1 2 3 4 5 6"},
		} {
			if got := strings.Join(r.walk(tc.token, tc.path, tc.list, tc.field), " "); got != tc.want {
				t.Errorf("%s lists %s, want %s", tc.path, got, tc.want)
			}
		}
		hashes, links := r.walk(admin, paths[1]+"/events?", "events", "hash"), r.walk(admin, paths[1]+"/events?", "events", "prev_hash")
		if len(hashes) < 5 || !slices.Equal(hashes[:len(hashes)-1], links[1:]) {
			t.Errorf("the chain is %v, linked by %v", hashes, links)
		}
	})
}

func TestOnlyAnAdminRulesAndOnlyOnTheHeadItNames(t *testing.T) {
	r := start(t, testbed.Options{})
	pull, ada := r.Open(), r.Reviewer("ada")
	path, ruling := threadPath(testbed.ThreadID(pull)), wire.RulingRequest{HeadSHA: pull.Head(), Reason: "It cannot wait."}
	r.review(ada, path, bug)
	r.refuses([]refusal{
		{ada.Token, "POST " + path + "/override", ruling, 403, thread.Forbidden, "admin"},
		{ada.Token, "POST " + path + "/review", ruling, 403, thread.Forbidden, "admin"},
		{ada.Token, "POST " + path + "/findings/F1/dismiss", `{"reason": "Mine."}`, 403, thread.Forbidden, "admin"},
		{admin, "POST " + path + "/findings/F1/dismiss", nil, 422, thread.Invalid, "reason"},
		{admin, "POST " + path + "/override", `{"head_sha": "0000000", "reason": "Go."}`, 409, thread.HeadMoved, pull.Head()},
		{admin, "POST " + path + "/override", `{"reason": "Go."}`, 422, thread.Invalid, "head_sha"},
	}...)
	for _, step := range []struct {
		token, call string
		body        any
		want        string
	}{
		{admin, "/findings/F1/dismiss", `{"reason": "Carts are never empty."}`, "open/waiting in round 1"},
		{ada.Token, "/resolve", nil, "resolved/manual in round 1"},
		{admin, "/review", ruling, "open/waiting in round 2"},
		{admin, "/override", ruling, "resolved/override in round 2"},
	} {
		got := ok[*wire.Thread](r, 200, step.token, "POST "+path+step.call, step.body)
		if state := fmt.Sprintf("%s in round %d", testbed.State(got), got.Round); state != step.want {
			t.Errorf("after %s the thread is %s, want %s", step.call, state, step.want)
		}
	}
	simtest.WaitCheck(t, pull, "success")
}

func TestAnOutsidersHeadNeedsAdmittingAndAskingFor(t *testing.T) {
	r := start(t, testbed.Options{})
	ada := r.Reviewer("ada")
	pull := simtest.Open(t, r.Repo.As("stranger"), githubsim.PullOptions{Fork: true})
	r.Wait(pull, "escalated/needs_maintainer")
	ok[any](r, 204, ada.Token, "POST /v1/turns/next", `{"forks": true}`)
	ok[any](r, 200, admin, "POST "+threadPath(testbed.ThreadID(pull))+"/review", wire.RulingRequest{HeadSHA: pull.Head()})
	ok[any](r, 204, ada.Token, "POST /v1/turns/next", nil)
	if turn := ok[wire.Turn](r, 200, ada.Token, "POST /v1/turns/next", `{"forks": true}`); !turn.Fork {
		t.Error("the turn does not say that it is a fork's")
	}
}
