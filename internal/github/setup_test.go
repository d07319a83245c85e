package github

import (
	"crypto/rand"
	"crypto/rsa"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/conclave/conclave/internal/githubsim"
	"github.com/conclave/conclave/internal/githubsim/simtest"
)

var testKey = sync.OnceValue(func() *rsa.PrivateKey { return must(rsa.GenerateKey(rand.Reader, 2048)) })

// must is for calls whose failure is not what the test is about.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func same[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("-want +got\n%s", diff)
	}
}

func wantErr(t *testing.T, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Errorf("got the error %v, want %v", err, want)
	}
}

func errOf[T any](_ T, err error) error { return err }

func newApp(tb testing.TB, cfg Config) *App {
	cfg.Logger = slog.New(slog.DiscardHandler)
	app := must(New(cfg))
	tb.Cleanup(app.Close)
	return app
}

// A world is a simulated GitHub with the repository acme/shop, as people and as the App see it.
type world struct {
	sim    *githubsim.Sim
	people *githubsim.Repo
	app    *App
	repo   Repo
}

func newWorld(t *testing.T, files githubsim.Files) world {
	t.Helper()
	w := world{sim: simtest.StartWith(t, githubsim.Options{App: githubsim.App{Key: testKey()}})}
	w.people = must(w.sim.CreateRepo(githubsim.RepoOptions{Name: "acme/shop", Files: files}))
	w.app, w.repo = w.replica(t, nil)
	return w
}

func (w world) replica(t *testing.T, throttle Throttle) (*App, Repo) {
	app := newApp(t, Config{URL: w.sim.URL(), AppID: w.sim.App().ID, PrivateKey: testKey(), Throttle: throttle})
	return app, app.Repo(w.people.InstallationID(), w.people.ID(), "acme/shop")
}

func (w world) open(t *testing.T, files githubsim.Files) *githubsim.Pull {
	t.Helper()
	return simtest.Open(t, w.people, githubsim.PullOptions{Files: files})
}

// scripted is a repository on a server that mints the tokens token-1, token-2… and leaves the rest to handle.
func scripted(tb testing.TB, cfg Config, handle http.HandlerFunc) Repo {
	var minted atomic.Int32
	mux := http.NewServeMux()
	mux.HandleFunc("/", handle)
	mux.HandleFunc("POST /api/v3/app/installations/{id}/access_tokens", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `{"token":"token-%d","expires_at":%q}`, minted.Add(1), time.Now().Add(time.Hour).Format(time.RFC3339))
	})
	server := httptest.NewServer(mux)
	tb.Cleanup(server.Close)
	cfg.URL, cfg.AppID, cfg.PrivateKey = server.URL, 1, testKey()
	return newApp(tb, cfg).Repo(5, 0, "acme/shop")
}

func reply(status int, body string, header ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		for i := 0; i < len(header); i += 2 {
			w.Header().Set(header[i], header[i+1])
		}
		w.WriteHeader(status)
		fmt.Fprint(w, body)
	}
}
