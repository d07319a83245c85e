package github

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/conclave/conclave/internal/githubsim/simtest"
)

func TestResolvingAConversation(t *testing.T) {
	t.Parallel()
	const page = `{"data":{"repository":{"pullRequest":{"reviewThreads":{"nodes":[
		{"id":"T%d","isResolved":%t,"comments":{"nodes":[{"fullDatabaseId":"%[1]d"}]}}],
		"pageInfo":{"hasNextPage":%[2]t,"endCursor":"c"}}}}}}`
	outcomes := make(chan string, 1)
	repo := scripted(t, Config{}, func(w http.ResponseWriter, r *http.Request) {
		var asked struct{ Variables variables }
		if err := json.NewDecoder(r.Body).Decode(&asked); err != nil || r.URL.Path != "/api/graphql" {
			t.Errorf("%s: %v", r.URL, err)
		}
		switch {
		case asked.Variables.ID != "":
			same(t, asked.Variables.ID, "T5000000000")
			fmt.Fprint(w, <-outcomes)
		case asked.Variables.After == "c":
			fmt.Fprintf(w, page, int64(5e9), false)
		default:
			fmt.Fprintf(w, page, 1, true)
		}
	})
	resolve := func(outcome string) error {
		outcomes <- outcome
		return repo.ResolveConversation(t.Context(), 7, 5e9)
	}
	simtest.OK(t, repo.ResolveConversation(t.Context(), 7, 1))
	wantErr(t, repo.ResolveConversation(t.Context(), 7, 2), ErrNotFound)
	simtest.OK(t, resolve(`{"data":{"resolveReviewThread":{"thread":{"isResolved":true}}}}`))
	same(t, is[*PermissionError](resolve(`{"data":null,"errors":[{"type":"FORBIDDEN"}]}`)), true)
	same(t, is[*RateLimitError](resolve(`{"errors":[{"type":"RATE_LIMITED"}]}`)), true)
	same(t, fmt.Sprint(resolve(`{"errors":[{"message":"oops"}]}`)), "GraphQL: oops")
}

func TestWhyAMergeWasRefused(t *testing.T) {
	t.Parallel()
	for _, tt := range []struct {
		answer http.HandlerFunc
		want   error
	}{
		{reply(409, `{"message":"Head branch was modified."}`), ErrHeadMoved},
		{reply(405, `{"message":"Base branch was modified. Review and try the merge again."}`), ErrBaseMoved},
		{reply(405, `{"message":"Pull Request is not mergeable"}`), ErrNotMergeable},
		{reply(200, `{"merged":false}`), ErrNotMergeable},
	} {
		wantErr(t, errOf(scripted(t, Config{}, tt.answer).SquashMerge(t.Context(), 7, Squash{HeadSHA: "abc"})), tt.want)
	}
	unpinned := scripted(t, Config{}, reply(200, `{"merged":true}`))
	same(t, Refused(errOf(unpinned.SquashMerge(t.Context(), 7, Squash{}))), true)
}

func TestRecentCommentsLeaveOutIssuesAndOldOnes(t *testing.T) {
	t.Parallel()
	comment := func(id int, kind string, second int) string {
		return fmt.Sprintf(`{"id":%d,"user":null,"html_url":"https://x/issues/issues/%s/7#issuecomment-1",
			"issue_url":"https://x/issues/7","updated_at":"2026-01-01T00:00:%02dZ"}`, id, kind, second)
	}
	page := []string{comment(9, "pull", 30), comment(8, "issues", 20), comment(3, "pull", 10), comment(2, "pull", 9)}
	repo := scripted(t, Config{}, reply(200, "["+strings.Join(page, ",")+"]"))
	recent := must(repo.CommentsSince(t.Context(), time.Date(2026, 1, 1, 0, 0, 10, 500, time.UTC)))
	same(t, each(recent, func(c Comment) string { return fmt.Sprint(c.ID, " on ", c.Pull) }), []string{"3 on 7", "9 on 7"})
}

func TestAListThatFailsPartWayGivesNothing(t *testing.T) {
	t.Parallel()
	repo := scripted(t, Config{}, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Query().Has("page") {
			w.WriteHeader(http.StatusBadGateway)
			return
		}
		reply(200, `[{"number":1}]`, "Link", "<http://"+r.Host+`/?page=2>; rel="next"`)(w, r)
	})
	if issues, err := repo.Issues(t.Context()); issues != nil || err == nil || errors.Is(err, ErrNotFound) {
		t.Errorf("got %v, %v", issues, err)
	}
}

func TestMergeQueues(t *testing.T) {
	t.Parallel()
	has := func(answer http.HandlerFunc) bool {
		return must(scripted(t, Config{}, answer).HasMergeQueue(t.Context(), "main"))
	}
	same(t, has(reply(200, `[{"type":"some_new_rule","parameters":{"x":1}},{"type":"merge_queue"}]`)), true)
	same(t, has(reply(200, `[{"type":"deletion"}]`)), false)
	same(t, has(reply(403, `{"message":"Upgrade to GitHub Pro or make this repository public to enable this feature."}`)), false)

	repo := scripted(t, Config{}, reply(200, `[{"ref":"refs/heads/gh-readonly-queue-not","object":{"sha":"a"}},
		{"ref":"refs/heads/gh-readonly-queue/main/pr-7-c","object":{"sha":"b"}}]`))
	same(t, must(repo.MergeQueueRefs(t.Context())), []Ref{{"refs/heads/gh-readonly-queue/main/pr-7-c", "b"}})
}
