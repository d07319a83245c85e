package rig

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/goccy/go-json"
)

// Hub is a GitHub that knows the Pulls, answers at once and checks nothing. Every contender gets the same.
type Hub struct {
	*httptest.Server
	// Stalled makes every call from then on hang until its caller gives up.
	Stalled atomic.Bool

	ids      atomic.Int64
	unknown  sync.Once
	mu       sync.Mutex
	checked  map[string]bool  // heads
	approved map[int64]bool   // check runs
	heads    map[int64]string // of check runs
	green    map[string]bool  // heads, by the last write
}

// NewHub starts one. Close it after the servers that call it.
func NewHub() *Hub {
	h := &Hub{checked: map[string]bool{}, approved: map[int64]bool{}, heads: map[int64]string{}, green: map[string]bool{}}
	routes := http.NewServeMux()
	on := func(pattern string, answer func(http.ResponseWriter, *http.Request) string) {
		method, path, _ := strings.Cut(strings.Replace(pattern, "~", "/repos/{owner}/{repo}", 1), " ")
		routes.HandleFunc(method+" /api/v3"+path, func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Type", "application/json")
			body := answer(w, r)
			if method == http.MethodPost {
				w.WriteHeader(http.StatusCreated)
			}
			_, _ = io.WriteString(w, body) // the caller may be gone
		})
	}
	for pattern, body := range map[string]string{
		"GET /app": fmt.Sprintf(`{"id":%d,"slug":"conclave"}`, AppID),
		"POST /app/installations/{id}/access_tokens": fmt.Sprintf(`{"token":"ghs_bench","expires_at":%q}`, time.Now().Add(24*time.Hour).Format(time.RFC3339)),
		"GET ~/contents/{path...}":                   `{"type":"file","size":10,"encoding":"base64","content":"cXVvcnVtOiAyCg=="}`, // quorum: 2
		"GET ~/commits/{sha}/check-runs":             `{"check_runs":[]}`,
		"GET /app/installations":                     `[]`, // so a sweep ends at once
		"GET ~/pulls/{n}/reviews":                    `[]`,
		"GET ~/pulls/{n}/comments":                   `[]`,
		"GET ~/issues/{n}/comments":                  `[]`,
		"GET ~/issues":                               `[]`,
	} {
		on(pattern, func(http.ResponseWriter, *http.Request) string { return body })
	}
	for _, pattern := range []string{
		"POST ~/issues/{n}/comments", "PATCH ~/issues/comments/{id}", "POST ~/pulls/{n}/reviews", "PUT ~/pulls/{n}/reviews/{id}",
	} {
		on(pattern, func(http.ResponseWriter, *http.Request) string { return fmt.Sprintf(`{"id":%d}`, h.ids.Add(1)) })
	}
	on("POST ~/check-runs", h.writeCheck)
	on("PATCH ~/check-runs/{id}", h.writeCheck)
	on("GET ~", func(_ http.ResponseWriter, r *http.Request) string { return repoObjects()[repoOf(r)] })
	on("GET ~/installation", func(_ http.ResponseWriter, r *http.Request) string {
		return fmt.Sprintf(`{"id":%d}`, 1+repoOf(r)%installations)
	})
	on("GET ~/git/ref/{ref...}", func(_ http.ResponseWriter, r *http.Request) string {
		return fmt.Sprintf(`{"object":{"sha":%q}}`, baseSHA(repoOf(r)))
	})
	on("GET ~/compare/{range...}", compare)
	on("GET ~/pulls/{n}", func(_ http.ResponseWriter, r *http.Request) string {
		number, _ := strconv.Atoi(r.PathValue("n"))
		return Pull{Index: (number-1)*Repos + repoOf(r)}.listed()
	})
	// Each repository has more open pull requests than a page holds, so the ones on a commit take a second call.
	on("GET ~/pulls", func(w http.ResponseWriter, r *http.Request) string {
		w.Header().Set("Link", fmt.Sprintf(`<%s%s?page=2>; rel="next"`, h.URL, r.URL.Path))
		return "[" + Pull{Index: Repos<<20 + repoOf(r)}.listed() + "]"
	})
	on("GET ~/commits/{sha}/pulls", func(_ http.ResponseWriter, r *http.Request) string {
		return "[" + PullAt(r.PathValue("sha")).listed() + "]"
	})
	routes.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		h.unknown.Do(func() { fmt.Fprintf(os.Stderr, "the GitHub mock has no answer to %s %q\n", r.Method, r.URL) })
		http.NotFound(w, r)
	})
	h.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !h.Stalled.Load() {
			routes.ServeHTTP(w, r)
		} else if _, err := io.Copy(io.Discard, r.Body); err == nil {
			<-r.Context().Done()
		}
	}))
	return h
}

func repoOf(r *http.Request) int {
	repo, _ := strconv.Atoi(strings.TrimPrefix(r.PathValue("repo"), "service-"))
	return repo % Repos
}

func compare(_ http.ResponseWriter, r *http.Request) string {
	if strings.Contains(r.Header.Get("Accept"), "diff") {
		return "diff --git a/export.go b/export.go\n--- a/export.go\n+++ b/export.go\n@@ -0,0 +1,200 @@\n" + strings.Repeat("+\tretry(batch)\n", 200)
	}
	return fmt.Sprintf(`{"merge_base_commit":{"sha":%q},"files":[]}`, baseSHA(repoOf(r)))
}

func (h *Hub) writeCheck(_ http.ResponseWriter, r *http.Request) string {
	var run struct {
		HeadSHA    string `json:"head_sha"`
		Conclusion string `json:"conclusion"`
	}
	if body, err := io.ReadAll(r.Body); err != nil || json.Unmarshal(body, &run) != nil {
		return "{}"
	}
	id, _ := strconv.ParseInt(r.PathValue("id"), 10, 64)
	h.mu.Lock()
	defer h.mu.Unlock()
	if id == 0 {
		id, h.checked[run.HeadSHA] = h.ids.Add(1), true
		h.heads[id] = run.HeadSHA
	}
	delete(h.green, h.heads[id])
	if run.Conclusion == "success" {
		h.approved[id], h.green[h.heads[id]] = true, true
	}
	return fmt.Sprintf(`{"id":%d}`, id)
}

// WaitChecks waits until that many different heads have a check run, and that many runs have succeeded.
func (h *Hub) WaitChecks(ctx context.Context, heads, successes int) error {
	return Until(ctx, fmt.Sprintf("%d heads have a check run and %d are green", heads, successes), func() (bool, error) {
		h.mu.Lock()
		defer h.mu.Unlock()
		return len(h.checked) >= heads && len(h.approved) >= successes, nil
	})
}

// Green is how many heads show a success now.
func (h *Hub) Green() int {
	h.mu.Lock()
	defer h.mu.Unlock()
	return len(h.green)
}
