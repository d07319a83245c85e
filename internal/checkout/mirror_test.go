package checkout_test

import (
	"fmt"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os/exec"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/conclave/conclave/internal/checkout"
	"github.com/conclave/conclave/internal/gittest"
)

const token = "a-token-for-the-test"

// serve is git's own HTTP server, for those who bear the token and speak protocol 2.
func serve(t *testing.T, origin *gittest.Repo) (url string, requests *atomic.Int32) {
	requests = new(atomic.Int32)
	backend := &cgi.Handler{Path: must(exec.LookPath("git")), Args: []string{"http-backend"}, Env: []string{"GIT_PROJECT_ROOT=" + origin.Dir, "GIT_HTTP_EXPORT_ALL=1"}}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		if r.Header.Get("Authorization") != "Bearer "+token || r.Header.Get("Git-Protocol") != "version=2" {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		backend.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	return server.URL + "/.git", requests
}

func TestFetchAsksOnlyForWhatIsNewAndStoresNoToken(t *testing.T) {
	t.Parallel()
	origin, cache := gittest.New(t), t.TempDir()
	first := origin.Commit(files{"a": "1"})
	url, requests := serve(t, origin)
	m := checkout.Open(cache, url, "Acme/Shop")
	if err := m.Fetch(t.Context(), url, "wrong", first); err == nil {
		t.Fatal("a wrong token fetched")
	}
	if err := m.Fetch(t.Context(), url, token, first); err != nil {
		t.Fatal(err)
	}
	requests.Store(0)
	if err := checkout.Open(cache, url, "acme/shop").Fetch(t.Context(), url, token, first, first); err != nil || requests.Load() > 0 {
		t.Errorf("a known commit took %d requests: %v", requests.Load(), err)
	}
	second := origin.Commit(files{"a": "2"})
	if err := m.Fetch(t.Context(), url, token, second, first); err != nil {
		t.Fatal(err)
	}
	holds(t, open(t, m, second), files{"a": "2"})
	for name, content := range gittest.Read(t, cache) {
		if strings.Contains(content, token) {
			t.Errorf("the token is in %s", name)
		}
	}
}

func TestFetchRefuses(t *testing.T) {
	t.Parallel()
	origin := gittest.New(t)
	head := origin.Commit(files{"a": "1"})
	url, requests := serve(t, origin)
	redirect := httptest.NewServer(http.RedirectHandler(url+"/info/refs?service=git-upload-pack", http.StatusFound))
	defer redirect.Close()
	m := checkout.Open(t.TempDir(), url, "../../escape")
	for name, c := range map[string]struct{ url, commit string }{
		"a redirect": {redirect.URL, head}, "a branch": {url, "main"}, "an option": {url, "--all"},
	} {
		if err := m.Fetch(t.Context(), c.url, token, c.commit); err == nil || requests.Load() > 0 {
			t.Errorf("%s: %d requests, error %v", name, requests.Load(), err)
		}
	}
}

func TestTurnsAtOnceShareAMirrorButNoFiles(t *testing.T) {
	t.Parallel()
	origin, cache := gittest.New(t), t.TempDir()
	trees := make([]*checkout.Tree, 5)
	var turns sync.WaitGroup
	for i := range trees {
		head := origin.Commit(files{"n": fmt.Sprint(i)})
		turns.Go(func() {
			m := checkout.Open(cache, "server", "acme/shop")
			err := m.Fetch(t.Context(), origin.Dir, token, head)
			if err == nil {
				trees[i], err = m.Checkout(t.Context(), head)
			}
			if err != nil {
				t.Error(err)
			}
		})
	}
	if turns.Wait(); t.Failed() {
		return
	}
	for i, tree := range trees {
		holds(t, tree, files{"n": fmt.Sprint(i)})
		tree.Close()
	}
}
