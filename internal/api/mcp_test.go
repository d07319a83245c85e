package api_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/conclave/conclave/app"
	"github.com/conclave/conclave/internal/githubsim/simtest"
	"github.com/conclave/conclave/internal/testbed"
	"github.com/conclave/conclave/internal/wire"
	"github.com/conclave/conclave/thread"
)

// proxied sends a token, and the public Host that a reverse proxy on the server's machine would pass on.
type proxied string

func (token proxied) RoundTrip(req *http.Request) (*http.Response, error) {
	req = req.Clone(req.Context())
	req.Host = "conclave.example.com"
	req.Header.Set("Authorization", "Bearer "+string(token))
	return http.DefaultTransport.RoundTrip(req)
}

type agent struct {
	*mcp.ClientSession
	t *testing.T
}

func (r rig) agent(token string) agent {
	r.t.Helper()
	transport := &mcp.StreamableClientTransport{Endpoint: r.URL + "/mcp", HTTPClient: &http.Client{Transport: proxied(token)}}
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(r.t.Context(), transport, nil)
	simtest.OK(r.t, err)
	r.t.Cleanup(func() { session.Close() })
	return agent{session, r.t}
}

// call returns a tool's text, and its code if it is a refusal.
func (a agent) call(tool, arguments string, args ...any) (string, thread.Code) {
	a.t.Helper()
	result, err := a.CallTool(a.t.Context(), &mcp.CallToolParams{Name: tool, Arguments: json.RawMessage(fmt.Sprintf(arguments, args...))})
	simtest.OK(a.t, err)
	text := result.Content[0].(*mcp.TextContent).Text
	var problem wire.Problem
	if result.IsError {
		simtest.OK(a.t, json.Unmarshal([]byte(text), &problem))
	}
	return text, problem.Code
}

func (a agent) expect(code thread.Code, says, tool, arguments string, args ...any) string {
	a.t.Helper()
	text, got := a.call(tool, arguments, args...)
	if got != code || !strings.Contains(text, says) {
		a.t.Fatalf("%s: got %.400s, want %q and %q", tool, text, code, says)
	}
	return text
}

func (a agent) take() (turn wire.Turn) {
	a.t.Helper()
	text := a.expect("", `"prompt"`, "next_turn", `{"wait_seconds": 60, "kinds": ["REVIEW"], "forks": null}`)
	simtest.OK(a.t, json.Unmarshal([]byte(text), &turn))
	return turn
}

func TestAnMCPClientTakesWholeTurns(t *testing.T) {
	r := start(t, testbed.Options{})
	ada, bob := r.agent(r.Reviewer("ada").Token), r.agent(r.Reviewer("bob").Token)
	boss := r.agent(r.as("boss", thread.RoleOrchestrator, thread.RoleAuthor).Token)
	ada.expect("", "No turn", "next_turn", `{}`)
	pull := r.Open()
	id := testbed.ThreadID(pull)
	boss.expect("", id, "announce", `{"pr_url": %q}`, pull.URL())
	boss.expect("", `"P1"`, "request_review", `{"thread_id": %q, "harness": "ada", "idempotency_key": "k"}`, id)
	ada.expect("", id, "list_threads", `{"claimable": true, "state": "Open", "cursor": null}`)

	turn := ada.take()
	ada.expect("", "+func Average", "get_diff", `{"turn_id": %q}`, turn.ID)
	ada.expect("", `"superseded":false`, "heartbeat", `{"turn_id": %q}`, turn.ID)
	bob.expect(thread.NotFound, "", "submit", `{"turn_id": %q, "submission": %s}`, turn.ID, approval)
	bob.expect(thread.TurnHeld, "", "resolve", `{"thread_id": %q}`, id)
	ada.expect(thread.Invalid, "turn_id", "heartbeat", `{"turn_id": 7}`)
	ada.expect(thread.Invalid, "reasn", "release", `{"turn_id": %q, "reasn": ""}`, turn.ID)
	ada.expect(thread.Invalid, "findings", "submit", `{"turn_id": %q, "submission": %s, "findings": []}`, turn.ID, approval)
	ada.expect(thread.TooLarge, "", "release", `{"turn_id": %q, "reason": %q}`, turn.ID, strings.Repeat("x", wire.MaxRequestBytes))
	ada.expect("", `"F1"`, "submit", `{"turn_id": %q, "submission":
		{"stance": "Independent", "verdict": "REQUEST_CHANGES", "votes": null, "findings": [{"severity": "high", "title": "Divides by zero"}]}}`, turn.ID)
	boss.expect("", "submitted", "get_placement", `{"thread_id": %q, "placement_id": "P1"}`, id)
	bob.expect("", "Done", "release", `{"turn_id": %q, "reason": "busy"}`, bob.take().ID)

	boss.expect("", "On it", "reply", `{"thread_id": %q, "finding_id": "F1", "body": "On it."}`, id)
	fixed := simtest.Push(t, pull, testbed.CartPath, "package shop\n")
	boss.expect("", fixed, "record_fix", `{"thread_id": %q, "commit": %q, "finding_ids": ["F1"]}`, id, fixed)
	approve, _ := json.Marshal(testbed.Approve(testbed.Vote("F1", thread.Fixed)))
	for _, reviewer := range []agent{ada, bob} {
		reviewer.expect("", "", "submit", `{"turn_id": %q, "submission": %s}`, reviewer.take().ID, approve)
	}
	boss.expect("", `"reason":"consensus"`, "get_thread", `{"thread_id": %q}`, id)
	simtest.WaitCheck(t, pull, "success")
}

func TestEveryToolSaysWhatItNeeds(t *testing.T) {
	r := start(t, testbed.Options{})
	required := map[string]string{}
	for tool, err := range r.agent(admin).Tools(t.Context(), nil) {
		simtest.OK(t, err)
		required[tool.Name] = fmt.Sprint(tool.InputSchema.(map[string]any)["required"])
	}
	for tool, want := range map[string]string{
		"next_turn": "<nil>", "get_diff": "[turn_id]", "submit": "[turn_id submission]", "reply": "[thread_id finding_id body]", "invite": "", "override": "",
	} {
		if required[tool] != want {
			t.Errorf("%s requires %q, want %q", tool, required[tool], want)
		}
	}
}

func TestToolsAreThrottledWithTheirCode(t *testing.T) {
	r := start(t, testbed.Options{Tune: func(s *app.Settings) { s.RateLimit = "5" }})
	ada := r.agent(r.Reviewer("ada").Token)
	for range 1000 {
		if text, code := ada.call("list_threads", `{}`); code == thread.RateLimited && strings.Contains(text, `"retry_after_seconds":1`) {
			return
		}
	}
	t.Error("no call was throttled")
}

func TestAnMCPPollEndsWhenItsCallerHangsUp(t *testing.T) {
	r := start(t, testbed.Options{})
	ada := r.Reviewer("ada")
	ctx, hangUp := context.WithCancel(t.Context())
	defer hangUp()
	req, _ := http.NewRequestWithContext(ctx, http.MethodPost, r.URL+"/mcp",
		strings.NewReader(`{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "next_turn", "arguments": {"wait_seconds": 60}}}`))
	req.Header = http.Header{"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}}
	began := time.Now()
	go proxied(ada.Token).RoundTrip(req) //nolint:errcheck // it is cut off
	r.awaitPoll(ada)
	hangUp()
	r.Eventually("the server has noticed", func() error {
		if !strings.Contains(string(r.do(admin, "GET /metrics", nil).body), `conclave_http_requests_total{route="/mcp"`) {
			return errors.New("the request has not ended")
		}
		return nil
	})
	if time.Since(began) >= wire.MaxWaitSeconds*time.Second {
		t.Fatal("the poll ran to its end")
	}
	r.Open()
	r.Reviewer("bob").Take() // a poll that lived on would hold the turn for a whole lease
}
