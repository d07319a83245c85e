package api_test

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/conclave/conclave/app"
	"github.com/conclave/conclave/internal/githubsim"
	"github.com/conclave/conclave/internal/githubsim/simtest"
	"github.com/conclave/conclave/internal/testbed"
	"github.com/conclave/conclave/internal/wire"
	"github.com/conclave/conclave/thread"
)

func TestMalformedRequestsAreRefusedByName(t *testing.T) {
	r := start(t, testbed.Options{})
	path, h := r.open(), r.Reviewer("ada").Token
	r.refuses([]refusal{
		{admin, "GET /v1/nothing", nil, 404, thread.NotFound, "openapi.json"},
		{admin, "PUT /v1/threads", nil, 405, "method_not_allowed", "GET, POST"},
		{admin, "GET /mcp", nil, 405, "method_not_allowed", "POST"},
		{admin, "GET /v1/threads?stat=open", nil, 422, thread.Invalid, `"stat"`},
		{admin, "GET /v1/threads?state=open&state=closed", nil, 422, thread.Invalid, "state must be given only once"},
		{admin, "GET /v1/threads?state=ajar", nil, 422, thread.Invalid, "state"},
		{admin, "GET /v1/threads?limit=ten", nil, 422, thread.Invalid, "limit must be a whole number"},
		{admin, "GET /v1/threads?limit=101", nil, 422, thread.Invalid, "limit"},
		{admin, "GET /v1/threads?claimable=perhaps", nil, 422, thread.Invalid, "claimable must be true or false"},
		{admin, "GET /v1/threads?cursor=x", nil, 422, thread.Invalid, "cursor"},
		{admin, "GET /v1/threads?repo=%zz", nil, 422, thread.Invalid, "the query"},
		{admin, "GET /v1/threads?repo=a%00/b", nil, 422, thread.Invalid, "repo"},
		{admin, "GET /v1/threads?pr_url=shop", nil, 422, thread.Invalid, "pr_url"},
		{admin, "GET /v1/events?after=1", nil, 422, thread.Invalid, "takes none"},
		{admin, "GET " + path + "/events?cursor=999", nil, 422, thread.Invalid, "cursor"},
		{admin, "GET /v1/threads/%00", nil, 404, thread.NotFound, ""},
		{h, "POST /v1/turns/next?wait_seconds=5", nil, 422, thread.Invalid, "wait_seconds"},
		{h, "POST /v1/turns/next", `{"wait": 5}`, 422, thread.Invalid, `"wait"`},
		{h, "POST /v1/turns/next", `{"wait_seconds": 61}`, 422, thread.Invalid, "wait_seconds"},
		{h, "POST /v1/turns/next", `{"wait_seconds": "5"}`, 422, thread.Invalid, "wait_seconds"},
		{h, "POST /v1/turns/next", `{"kinds": ["nap"]}`, 422, thread.Invalid, "kinds[0]"},
		{h, "POST /v1/turns/next", `{"lease_seconds": -1}`, 422, thread.Invalid, "lease_seconds"},
		{h, "POST /v1/turns/next", `{"forks": true`, 422, thread.Invalid, "stops short"},
		{h, "POST /v1/turns/next", `[]`, 422, thread.Invalid, "an object"},
		{h, "POST /v1/turns/next", strings.Repeat("[", 100_000), 422, thread.Invalid, "the body"},
		{"", "POST /v1/join", strings.Repeat(" ", 20_000), 413, thread.TooLarge, "at most"},
	}...)

	unsized, _ := http.NewRequest(http.MethodPost, r.URL+"/v1/join", io.MultiReader(strings.NewReader(strings.Repeat(" ", 20_000))))
	if a := r.send(unsized); a.Code != thread.TooLarge {
		t.Errorf("a chunked body got %s", a.body)
	}
	ok[wire.Threads](r, 200, admin, "GET /v1/threads?state=OPEN&claimable=False&repo=&limit=1", nil)
	ok[wire.Turn](r, 200, h, "POST /v1/turns/next", "\uFEFF{\"kinds\": [\"Review\"], \"forks\": null}\r\n")
}

func TestEveryCallButJoinNeedsAToken(t *testing.T) {
	r := start(t, testbed.Options{})
	doc := ok[struct{ Paths map[string]map[string]any }](r, 200, "", "GET /openapi.json", nil)
	calls := []string{"POST /mcp", "GET /metrics"}
	for path, methods := range doc.Paths {
		for method := range methods {
			calls = append(calls, strings.ToUpper(method)+" "+strings.NewReplacer("{", "", "}", "").Replace(path))
		}
	}
	if len(calls) < 30 {
		t.Fatalf("only these calls are documented: %v", calls)
	}
	for _, call := range calls {
		for _, token := range []string{"", "wrong"} {
			if a := r.do(token, call, nil); call != "POST /v1/join" && (a.Code != thread.Unauthenticated || a.header.Get("WWW-Authenticate") == "") {
				t.Errorf("%s with %q got %d %v", call, token, a.status, a.header)
			}
		}
	}
	basic, _ := http.NewRequest(http.MethodGet, r.URL+"/v1/me", nil)
	basic.SetBasicAuth("admin", admin)
	if a := r.send(basic); a.status != 401 {
		t.Errorf("Basic, which a browser would send unasked, got %d outside git", a.status)
	}
}

func TestCallersAreThrottledApart(t *testing.T) {
	r := start(t, testbed.Options{Tune: func(s *app.Settings) { s.RateLimit = "4" }})
	ada, bob := r.Reviewer("ada"), r.Reviewer("bob")
	for _, flood := range []struct{ token, call string }{{ada.Token, "GET /v1/me"}, {"wrong", "GET /v1/me"}, {"", "POST /v1/join"}} {
		a := r.do(flood.token, flood.call, nil)
		for tries := 0; a.status != 429 && tries < 1000; tries++ {
			a = r.do(flood.token, flood.call, nil)
		}
		if a.Code != thread.RateLimited || a.header.Get("Retry-After") != "1" {
			t.Errorf("a flood of %v ended in %d %v", flood, a.status, a.header)
		}
		ok[wire.Harness](r, 200, bob.Token, "GET /v1/me", nil)
	}
}

func TestResolvesHaveALimitOfTheirOwn(t *testing.T) {
	r := start(t, testbed.Options{Tune: func(s *app.Settings) { s.RateLimit = "1000" }})
	path, ada := r.open(), r.Reviewer("ada")
	resolves := 0
	for resolves < 100 && r.do(ada.Token, "POST "+path+"/resolve", nil).status == 200 {
		resolves++
	}
	if a := r.do(ada.Token, "GET "+path, nil); resolves < 10 || resolves == 100 || a.status != 200 {
		t.Errorf("%d resolves went through, and then a read got %d", resolves, a.status)
	}
}

func TestAFailureOfGitHubIsAnOutageThatTakesNoTurn(t *testing.T) {
	r := start(t, testbed.Options{})
	pull, ada := r.Open(), r.Reviewer("ada")
	path := threadPath(testbed.ThreadID(pull))
	r.Settle()
	for _, status := range []int{502, githubsim.Disconnect} {
		mend := r.Sim.Fail(githubsim.Fault{Method: "GET", Times: githubsim.Always, Status: status, Message: "an internal host name"})
		for _, a := range []answer{r.do(ada.Token, "POST "+path+"/claim", nil), r.do(admin, "POST /v1/threads", wire.AnnounceRequest{PRURL: pull.URL()})} {
			if a.status != 503 || a.Code != thread.Unavailable || a.header.Get("Retry-After") == "" || strings.Contains(a.Detail, "internal") {
				t.Errorf("after a %d: %d %s", status, a.status, a.body)
			}
		}
		mend()
	}
	turn := r.claim(ada, path)
	simtest.OK(t, r.Sim.SetPermissions(r.Repo.InstallationID(), githubsim.Permissions{"metadata": "read", "checks": "write", "pull_requests": "write"}))
	r.Sim.ExpireTokens()
	if a := r.do(ada.Token, "GET "+turn+"/diff", nil); a.Code != thread.Unavailable || !strings.Contains(a.Detail, "contents=read") {
		t.Errorf("without a permission: %d %s", a.status, a.body)
	}
}

func TestAnOutageOfTheStoreIsA503UntilItIsBack(t *testing.T) {
	r := start(t, testbed.Options{Redis: true})
	path, ada := r.open(), r.Reviewer("ada")
	turn := r.claim(ada, path)
	r.Redis.Stop()
	if a := r.do(ada.Token, "POST "+turn+"/submit", approval); a.status != 503 || a.header.Get("Retry-After") == "" || strings.Contains(a.Detail, r.Redis.Addr) {
		t.Errorf("got %d %s", a.status, a.body)
	}
	r.Redis.Start()
	r.Eventually("the turn submits", func() error {
		_, err := ada.Submit(t.Context(), strings.TrimPrefix(turn, "/v1/turns/"), testbed.Approve())
		return err
	})
}
