package github

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/conclave/conclave/internal/githubsim"
)

func TestGitClonesThroughAProxy(t *testing.T) {
	t.Parallel()
	w := newWorld(t, githubsim.Files{"a.txt": "hello"})
	target, transport := w.repo.GitFetch()
	proxy := httptest.NewServer(&httputil.ReverseProxy{Transport: transport, Rewrite: func(r *httputil.ProxyRequest) { r.SetURL(target) }})
	defer proxy.Close()
	for round := range 3 {
		if round == 2 {
			w.sim.ExpireTokens()
		}
		dir := t.TempDir()
		clone := exec.Command("git", "clone", proxy.URL, dir)
		clone.Env = []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1"}
		if out, err := clone.CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, out)
		}
		same(t, string(must(os.ReadFile(filepath.Join(dir, "a.txt")))), "hello")
	}
	same(t, len(w.sim.Calls("POST", "**/access_tokens")), 2)
}

func TestTheFetchTokenOnlyReadsOneRepository(t *testing.T) {
	t.Parallel()
	w := newWorld(t, nil)
	must(w.sim.CreateRepo(githubsim.RepoOptions{Name: "acme/vault"}))
	token := must(w.repo.fetchToken().minter.Load().Token(t.Context()))
	for path, want := range map[string]int{"shop/contents/README.md": 200, "shop/pulls": 403, "vault/contents/README.md": 404} {
		req := must(http.NewRequest(http.MethodGet, w.sim.URL()+"/api/v3/repos/acme/"+path, nil))
		bearer(req, token)
		resp := must(w.app.transport.RoundTrip(req))
		resp.Body.Close()
		same(t, resp.StatusCode, want)
	}
}

func TestTheFetchTransportDoesNothingElse(t *testing.T) {
	t.Parallel()
	const refs = "/info/refs?service=git-upload-pack"
	status := make(chan int, 1)
	target, transport := scripted(t, Config{}, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.RequestURI() != "/acme/shop.git"+refs || r.Header.Get("Cookie") != "" {
			t.Errorf("GitHub got %s %v", r.URL, r.Header)
		}
		_, token, _ := r.BasicAuth()
		reply(<-status, `{"message":"`+token+`"}`, "Set-Cookie", token, "Content-Type", "text/plain")(w, r)
	}).GitFetch()
	send := func(method, path string) (*http.Response, error) {
		req := must(http.NewRequest(method, target.String()+path, nil))
		req.Header.Set("Cookie", "the caller's")
		return transport.RoundTrip(req)
	}
	for path, method := range map[string]string{
		"/info/refs?service=git-receive-pack": "GET", "/git-receive-pack": "POST", "/HEAD": "GET",
		"/../vault.git" + refs: "GET", refs: "POST",
	} {
		same(t, Refused(errOf(send(method, path))), true)
	}

	status <- http.StatusOK
	resp := must(send("GET", refs))
	resp.Body.Close()
	same(t, resp.Header.Get("Set-Cookie")+resp.Request.Header.Get("Authorization"), "")
	status <- http.StatusInternalServerError
	if _, err := send("GET", refs); err == nil || strings.Contains(err.Error(), "token-") {
		t.Errorf("got %v", err)
	}
}
