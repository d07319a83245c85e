package github

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/conclave/conclave/internal/githubsim"
	"github.com/conclave/conclave/internal/githubsim/simtest"
)

func TestWhetherAFailedWriteMayBeStored(t *testing.T) {
	t.Parallel()
	tests := map[string]struct {
		answer  http.HandlerFunc
		refused bool
		text    string
	}{
		"invalid":      {reply(422, `{"message":"Validation Failed","errors":[{"field":"body","code":"missing"},"odd"]}`), true, "Validation Failed; body missing; odd"},
		"archived":     {reply(403, `{"message":"Repository was archived"}`, "X-Accepted-GitHub-Permissions", "issues=write"), true, "archived"},
		"unauthorized": {reply(401, `{"message":"Bad credentials"}`), true, "401"},
		"limited":      {reply(429, ``), true, "rate limit"},
		"moved":        {reply(301, ``, "Location", "/elsewhere"), true, "turns POST into GET"},
		"in a circle":  {reply(307, ``, "Location", "/again"), true, "too many redirects"},
		"bad gateway":  {reply(502, `<html>`), false, "Bad Gateway"},
		"timed out":    {reply(408, ``), false, "408"},
		"cut short":    {reply(201, `{"id":`), false, "decoding"},
		"hung up":      {func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }, false, "EOF"},
	}
	for name, tt := range tests {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			_, err := scripted(t, Config{}, tt.answer).Reply(t.Context(), 7, 1, "hello")
			if text := fmt.Sprint(err); Refused(err) != tt.refused || !strings.Contains(text, tt.text) || strings.Contains(text, "token-") {
				t.Errorf("got %v, refused: %v", err, Refused(err))
			}
		})
	}
}

func TestAWriteThatNeverLeftIsRefused(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := scripted(t, Config{}, reply(201, `{"id":1}`)).Reply(ctx, 7, 1, "hello")
	wantErr(t, err, context.Canceled)
	same(t, Refused(err), true)

	w := newWorld(t, nil)
	w.sim.Fail(githubsim.Fault{Path: "**/access_tokens"})
	same(t, Refused(errOf(w.repo.CreateComment(t.Context(), 7, "hello"))), true)
}

func TestCredentialsStayWithTheHost(t *testing.T) {
	t.Parallel()
	other := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		t.Errorf("another server got %s %v", r.URL, r.Header)
	}))
	defer other.Close()
	for name, answer := range map[string]http.HandlerFunc{
		"a redirect":  reply(307, "", "Location", other.URL),
		"a next page": reply(200, "[]", "Link", "<"+other.URL+`/2>; rel="next"`),
	} {
		repo := scripted(t, Config{}, answer)
		for _, err := range []error{errOf(repo.OpenPulls(t.Context())), errOf(repo.app.Installations(t.Context()))} {
			if !strings.Contains(fmt.Sprint(err), "refused to take credentials") {
				t.Errorf("%s: %v", name, err)
			}
		}
	}
}

func TestAnExpiredTokenIsReplacedOnce(t *testing.T) {
	t.Parallel()
	w := newWorld(t, nil)
	head := must(w.repo.Pull(t.Context(), w.open(t, nil).Number())).HeadSHA
	w.sim.ExpireTokens()
	w.sim.ResetCalls()
	var writers sync.WaitGroup
	for range 8 {
		writers.Go(func() {
			if _, err := w.repo.CreateCheckRun(t.Context(), CheckRun{Name: "conclave", HeadSHA: head}); err != nil {
				t.Error(err)
			}
		})
	}
	writers.Wait()
	same(t, len(w.sim.Calls("POST", "**/access_tokens")), 1)
	same(t, len(w.people.CheckHistory(head)), 8)
}

func TestAMissingPermissionIsNamedAndWorksOnceGranted(t *testing.T) {
	t.Parallel()
	w := newWorld(t, nil)
	run := CheckRun{Name: "conclave", HeadSHA: w.open(t, nil).Head()}
	simtest.OK(t, w.sim.SetPermissions(w.people.InstallationID(), githubsim.Permissions{"metadata": "read"}))
	_, err := w.repo.CreateCheckRun(t.Context(), run)
	if missing, ok := errors.AsType[*PermissionError](err); !ok || missing.Permission != "checks=write" || !Refused(err) {
		t.Fatalf("got %v", err)
	}
	simtest.OK(t, w.sim.SetPermissions(w.people.InstallationID(), githubsim.Permissions{"checks": "write"}))
	must(w.repo.CreateCheckRun(t.Context(), run))
}

func TestARenamedRepositoryIsFollowedButNotItsSuccessor(t *testing.T) {
	t.Parallel()
	w, ctx := newWorld(t, nil), t.Context()
	pull := w.open(t, nil)
	simtest.OK(t, w.people.Rename("store"))
	same(t, must(w.repo.Pull(ctx, pull.Number())).Repo, "acme/store")
	id := must(w.repo.CreateCheckRun(ctx, CheckRun{Name: "conclave", HeadSHA: pull.Head()}))
	same(t, pull.Check().ID, id)

	simtest.Open(t, simtest.Repo(t, w.sim, "acme/shop"), githubsim.PullOptions{})
	wantErr(t, errOf(w.repo.Pull(ctx, pull.Number())), ErrNotFound)
	wantErr(t, errOf(w.repo.OpenPulls(ctx)), ErrNotFound)
}

func TestCallsAreObserved(t *testing.T) {
	t.Parallel()
	var calls []Call
	repo := scripted(t, Config{Observe: func(c Call) { calls = append(calls, c) }}, reply(404, "", "X-RateLimit-Remaining", "41"))
	wantErr(t, errOf(repo.Pull(t.Context(), 1)), ErrNotFound)
	same(t, calls, []Call{{5, "POST", 200, -1}, {5, "GET", 404, 41}})
}

func TestAListThatGrowsPastAFullPage(t *testing.T) {
	t.Parallel()
	var grown atomic.Bool
	repo := scripted(t, Config{}, func(w http.ResponseWriter, r *http.Request) {
		switch full := "[" + strings.Repeat(`{"id":1},`, pageSize-1) + `{"id":1}]`; {
		case r.URL.Query().Has("page"):
			fmt.Fprint(w, `[{"id":2}]`)
		case r.Header.Get("If-None-Match") != "":
			w.WriteHeader(http.StatusNotModified)
		case grown.Load():
			reply(200, full, "ETag", `"same"`, "Link", "<http://"+r.Host+r.URL.Path+`?page=2>; rel="next"`)(w, r)
		default:
			reply(200, full, "ETag", `"same"`)(w, r)
		}
	})
	same(t, len(must(repo.Reviews(t.Context(), 7))), pageSize)
	grown.Store(true)
	for range 2 {
		same(t, len(must(repo.Reviews(t.Context(), 7))), pageSize+1)
	}
}

func TestTheETagCacheKeepsToItsBudget(t *testing.T) {
	t.Parallel()
	cache, entry := newETagCache(4000), etagEntry{etag: "e", value: make([]byte, 1000)}
	for _, path := range []string{"a", "a", "b", "c", "a", "d"} {
		cache.put(etagKey{1, path}, entry)
	}
	same(t, each(cache.entries.Keys(), func(k etagKey) string { return k.path }), []string{"c", "a", "d"})
	cache.put(etagKey{1, "huge"}, etagEntry{value: make([]byte, 5000)})
	same(t, cache.entries.Len(), 3)
}

func BenchmarkCreateCheckRun(b *testing.B) {
	answer := `{"id":1,"app":{"description":"` + strings.Repeat("x", 3000) + `"}}`
	repo := scripted(b, Config{}, func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		_, _ = io.WriteString(w, answer)
	})
	run := CheckRun{Name: "conclave", HeadSHA: strings.Repeat("a", 40), Title: "Waiting", Summary: strings.Repeat("word ", 100)}
	b.ReportAllocs()
	for b.Loop() {
		must(repo.CreateCheckRun(b.Context(), run))
	}
}
