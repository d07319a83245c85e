package client_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/conclave/conclave/internal/client"
	"github.com/conclave/conclave/internal/wire"
	"github.com/conclave/conclave/thread"
)

func serve(t *testing.T, handler http.HandlerFunc) *client.Client {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	c, err := client.New(server.URL+"/", "secret")
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func TestFailuresAreSorted(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		status    int
		body      string
		code      thread.Code
		transient bool
		text      string
	}{
		"a refusal":           {409, `{"code":"turn_held","detail":"wait"}`, thread.TurnHeld, false, "turn_held: wait"},
		"an outage":           {503, `{"code":"unavailable","detail":"later"}`, thread.Unavailable, true, "later"},
		"a fault is unclear":  {500, `{"code":"internal"}`, "", true, "500"},
		"a proxy's outage":    {502, "<html>", "", true, "502"},
		"a proxy's size cap":  {413, "<html>", thread.TooLarge, false, "proxy"},
		"another program":     {404, "nope", "", false, "is that a conclave server?"},
		"a page, not JSON":    {200, "<html>", "", false, "is that a conclave server?"},
		"no answer, when due": {204, "", "", false, "no answer"},
	} {
		_, err := serve(t, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Retry-After", "7")
			w.WriteHeader(c.status)
			_, _ = io.WriteString(w, c.body)
		}).Me(t.Context())
		if err == nil || thread.CodeOf(err) != c.code || client.Transient(err) != c.transient || !strings.Contains(err.Error(), c.text) {
			t.Errorf("%s: got %v", name, err)
		}
		if c.code != "" && client.RetryAfter(err) != 7*time.Second {
			t.Errorf("%s: retry after %s", name, client.RetryAfter(err))
		}
	}
}

func TestBadSettingsAreRefused(t *testing.T) {
	t.Parallel()
	for _, c := range [][2]string{{"", ""}, {"localhost:8080", ""}, {"ftp://host", ""}, {"http://user:pass@host", ""}, {"http://host?x", ""}, {"http://host", "a\nb"}} {
		if _, err := client.New(c[0], c[1]); err == nil {
			t.Errorf("%q was taken", c)
		}
	}
}

func TestARedirectIsNotFollowed(t *testing.T) {
	t.Parallel()
	elsewhere := serve(t, func(http.ResponseWriter, *http.Request) { t.Error("the redirect was followed") })
	_, err := serve(t, http.RedirectHandler(elsewhere.URL(), http.StatusTemporaryRedirect).ServeHTTP).Me(t.Context())
	if err == nil || !strings.Contains(err.Error(), elsewhere.URL()) {
		t.Errorf("got %v", err)
	}
}

func TestARateLimitIsWaitedOutWithTheSameBody(t *testing.T) {
	t.Parallel()
	var calls atomic.Int32
	reply, err := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.EscapedPath() != "/v1/threads/1-7/findings/F%2F1/replies" || r.Header.Get("Authorization") != "Bearer secret" {
			t.Errorf("got %s with %v", r.URL, r.Header)
		}
		body, _ := io.ReadAll(r.Body)
		if calls.Add(1) < 3 {
			w.WriteHeader(http.StatusTooManyRequests)
		}
		_, _ = w.Write(body)
	}).Reply(t.Context(), "1-7", "F/1", wire.ReplyRequest{Body: "hello"})
	if err != nil || reply.Body != "hello" || calls.Load() != 3 {
		t.Errorf("got %v, %v after %d calls", reply, err, calls.Load())
	}
}

func TestTheContextEndsTheWaitForARateLimit(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()
	_, err := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Retry-After", "3600")
		w.WriteHeader(http.StatusTooManyRequests)
	}).Me(ctx)
	if !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
}

func TestListsFollowTheirCursorAndKeepTheirFilter(t *testing.T) {
	t.Parallel()
	pages := map[string]string{
		"limit=100&repo=a%2Fb":          `{"threads":[{"id":"1"}],"next_cursor":"x"}`,
		"cursor=x&limit=100&repo=a%2Fb": `{"threads":[],"next_cursor":"y"}`,
		"cursor=y&limit=100&repo=a%2Fb": `{"threads":[{"id":"2"}],"next_cursor":null}`,
	}
	c := serve(t, func(w http.ResponseWriter, r *http.Request) { _, _ = io.WriteString(w, pages[r.URL.RawQuery]) })
	for limit, want := range map[int][]*wire.Thread{0: {{ID: "1"}, {ID: "2"}}, 1: {{ID: "1"}}} {
		got, err := client.Collect(c.Threads(t.Context(), wire.ThreadQuery{Repo: "a/b"}), limit)
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Errorf("limit %d: %v\n%s", limit, err, diff)
		}
	}
}

func TestTheFeedResumesAfterItsLastWholeEvent(t *testing.T) {
	t.Parallel()
	streams := map[string]string{
		"":  ": hello\n\nid: 1\n\nid: 2\nevent: turn.claimed\ndata: {\"thread\":\r\ndata: \"a\"}\r\n\r\nid: 3\ndata: {\"thre",
		"2": "id: 9\nevent: reset\ndata: {}\n\nid: 10\ndata: {\"thread\":\"b\"}\n\n",
	}
	c := serve(t, func(w http.ResponseWriter, r *http.Request) {
		stream, ok := streams[r.Header.Get("Last-Event-ID")]
		if !ok {
			w.WriteHeader(http.StatusUnauthorized)
			stream = `{"code":"unauthenticated"}`
		}
		_, _ = io.WriteString(w, stream)
	})
	var got []string
	for event, err := range c.Follow(t.Context(), "") {
		got = append(got, fmt.Sprintf("%s %t %s%s", event.ID, event.Reset, event.Thread, thread.CodeOf(err)))
	}
	if diff := cmp.Diff([]string{"2 false a", "9 true ", "10 false b", " false unauthenticated"}, got); diff != "" {
		t.Error(diff)
	}
}
