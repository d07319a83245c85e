package api

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/gorilla/mux"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/testutil"

	"github.com/conclave/conclave/internal/github"
	"github.com/conclave/conclave/internal/store"
	"github.com/conclave/conclave/thread"
)

type echo struct {
	Text string `json:"text"`
}

func handlerOf(a *API, use func(context.Context, call, echo) (*echo, error)) http.Handler {
	return a.handler(define(spec{name: "echo", method: http.MethodPost, access: anybody}, use))
}

func TestOnlyARefusalsWordsReachTheCallerAndTheRestIsLogged(t *testing.T) {
	t.Parallel()
	for _, tc := range []struct {
		err                error
		status             int
		says, retry, level string
	}{
		{thread.Refuse(thread.PathForbidden, "not there"), 422, "not there", "", ""},
		{thread.Refuse(thread.NotEnoughReviewers, "invite more"), 409, "invite more", "", ""},
		{&thread.Refusal{Code: thread.RateLimited, RetryAfter: 2100 * time.Millisecond}, 429, "rate_limited", "3", ""},
		{store.ErrUnavailable, 503, "store", "2", "WARN"},
		{&github.PermissionError{Permission: "checks=write"}, 503, "checks=write", "60", "WARN"},
		{&github.RateLimitError{}, 503, "rate limit", "1", "WARN"},
		{github.ErrSuspended, 503, "suspended", "60", "WARN"},
		{errors.New("a bug"), 500, `"code":"internal"`, "", "ERROR"},
	} {
		var log bytes.Buffer
		w := httptest.NewRecorder()
		handlerOf(New(Deps{Log: slog.New(slog.NewTextHandler(&log, nil))}), func(context.Context, call, echo) (*echo, error) {
			return nil, fmt.Errorf("inner workings: %w", tc.err)
		}).ServeHTTP(w, httptest.NewRequest(http.MethodPost, "/", nil))
		if body := w.Body.String(); w.Code != tc.status || !strings.Contains(body, tc.says) || strings.Contains(body, "inner") || w.Header().Get("Retry-After") != tc.retry {
			t.Errorf("%v: got %d %v %s", tc.err, w.Code, w.Header(), body)
		}
		if logged := log.String(); !strings.Contains(logged, tc.level) || strings.Contains(logged, tc.err.Error()) != (tc.level != "") {
			t.Errorf("%v: logged %q", tc.err, logged)
		}
	}
}

func TestASlowBodyTimesOutAndASlowAnswerDoesNot(t *testing.T) {
	t.Parallel()
	a := New(Deps{})
	a.bodyTimeout = 500 * time.Millisecond
	server := httptest.NewServer(handlerOf(a, func(ctx context.Context, _ call, in echo) (*echo, error) {
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(2 * a.bodyTimeout):
			return &in, nil
		}
	}))
	defer server.Close()
	for body, want := range map[string]int{"{": http.StatusRequestTimeout, "{}": http.StatusOK} {
		conn, err := net.Dial("tcp", server.Listener.Addr().String())
		if err != nil {
			t.Fatal(err)
		}
		fmt.Fprintf(conn, "POST / HTTP/1.1\r\nHost: test\r\nContent-Length: 2\r\n\r\n%s", body)
		if resp, err := http.ReadResponse(bufio.NewReader(conn), nil); err != nil || resp.StatusCode != want {
			t.Errorf("%q got %v (%v), want %d", body, resp, err, want)
		}
		conn.Close()
	}
}

func TestAPanicIsALoggedAndCounted500(t *testing.T) {
	t.Parallel()
	var log bytes.Buffer
	registry, router := prometheus.NewRegistry(), mux.NewRouter()
	router.Use(Observe(registry, slog.New(slog.NewTextHandler(&log, nil))))
	router.HandleFunc("/early/{id}", func(http.ResponseWriter, *http.Request) { panic("inner workings") })
	router.HandleFunc("/late", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, "half")
		_ = http.NewResponseController(w).Flush()
		panic("too late")
	})
	server := httptest.NewServer(router)
	for path, want := range map[string]string{"/early/7": `"code":"internal"`, "/late": "half" + io.ErrUnexpectedEOF.Error()} {
		resp, err := http.Get(server.URL + path)
		if err != nil {
			t.Fatal(err)
		}
		body, err := io.ReadAll(resp.Body)
		if got := fmt.Sprintf("%s%v", body, err); !strings.Contains(got, want) || strings.Contains(got, "inner") {
			t.Errorf("%s got %s", path, got)
		}
	}
	server.Close()
	err := testutil.GatherAndCompare(registry, strings.NewReader(`
# HELP conclave_http_requests_total HTTP requests that have ended.
# TYPE conclave_http_requests_total counter
conclave_http_requests_total{route="/early/{id}",status="500"} 1
conclave_http_requests_total{route="/late",status="200"} 1
`), "conclave_http_requests_total")
	if err != nil || !strings.Contains(log.String(), "inner workings") {
		t.Errorf("%v; the log is %s", err, &log)
	}
}

func TestALimitRemembersOnlySoManyKeys(t *testing.T) {
	t.Parallel()
	failures := newThrottle(1, nil).failures
	for i := range 2 * trackedKeys {
		if err := failures.take(strconv.Itoa(i)); err != nil {
			t.Fatal(err)
		}
	}
	if n := failures.buckets.Len(); n != trackedKeys {
		t.Errorf("it remembers %d", n)
	}
}

func TestAnOriginIsAnAddressOrAnIPv6Network(t *testing.T) {
	t.Parallel()
	for remote, want := range map[string]string{
		"192.0.2.1:1000": "192.0.2.1", "[::ffff:192.0.2.1]:2000": "192.0.2.1", "[2001:db8::1:2:3:4]:1": "2001:db8::/64",
	} {
		if got := origin(&http.Request{RemoteAddr: remote}); got != want {
			t.Errorf("%s is %s, want %s", remote, got, want)
		}
	}
}
