package signin_test

import (
	"bytes"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/conclave/conclave/internal/github"
	"github.com/conclave/conclave/internal/githubsim"
	"github.com/conclave/conclave/internal/githubsim/simtest"
	"github.com/conclave/conclave/internal/roster"
	"github.com/conclave/conclave/internal/signin"
	"github.com/conclave/conclave/internal/store"
	"github.com/conclave/conclave/internal/store/bolt"
)

const adminToken = "an-admin-token-for-the-tests-only"

type rig struct {
	*signin.Service
	t     *testing.T
	sim   *githubsim.Sim
	app   *github.App
	store store.Store
	ahead atomic.Int64 // the store's clock
}

func start(t *testing.T) *rig {
	t.Helper()
	t.Parallel()
	r := &rig{t: t, sim: simtest.Start(t)}
	var err error
	r.store, err = bolt.OpenWithClock(t.TempDir(), func() time.Time { return time.Now().Add(time.Duration(r.ahead.Load())) })
	simtest.OK(t, err)
	t.Cleanup(func() { r.store.Close() })
	r.app, err = github.New(github.Config{URL: r.sim.URL(), AppID: r.sim.App().ID, PrivateKey: r.sim.App().Key})
	simtest.OK(t, err)
	r.Service = signin.New(r.store, roster.New(r.store, adminToken), r.app)
	return r
}

func (r *rig) signIn(login string) (secret, token string) {
	callback, verifier := r.sim.URL()+"/back", strings.Repeat("v", 43)
	r.sim.SetCallbackURLs(callback)
	oauth := r.app.SignIn(r.sim.App().ClientID, r.sim.App().ClientSecret, callback)
	resp, err := http.PostForm(oauth.URL("state", verifier), url.Values{"login": {login}})
	simtest.OK(r.t, err)
	resp.Body.Close()
	token, err = oauth.Exchange(r.t.Context(), resp.Request.URL.Query().Get("code"), verifier)
	simtest.OK(r.t, err)
	secret, err = r.WithGitHub(r.t.Context(), token)
	simtest.OK(r.t, err)
	return secret, token
}

func (r *rig) viewer(secret string) (*signin.Viewer, error) {
	return r.Viewer(r.t.Context(), secret, signin.Recheck)
}

func (r *rig) dump() (all []byte, sessions int) {
	simtest.OK(r.t, r.store.Export(r.t.Context(), func(key string, value []byte) error {
		all = fmt.Appendf(all, "%s %s\n", key, value)
		return nil
	}, func(store.Entry) error { return nil }))
	return all, bytes.Count(all, []byte("session/"))
}

func TestLostAccessEndsAtTheNextCheck(t *testing.T) {
	r := start(t)
	repo := simtest.Repo(t, r.sim, "Acme/Shop")
	simtest.OK(t, repo.SetRole("rita", "write"))
	secret, _ := r.signIn("rita")
	for _, step := range []struct {
		role        string
		wait        time.Duration
		reads, acts bool
	}{{"write", 0, true, true}, {"read", 0, true, true}, {"read", signin.Recheck, true, false}, {"none", signin.Recheck, false, false}} {
		simtest.OK(t, repo.SetRole("rita", step.role))
		r.ahead.Add(int64(step.wait))
		v, err := r.viewer(secret)
		simtest.OK(t, err)
		if v.Slug != "rita" || !v.Person || v.Reads(repo.ID(), "") != step.reads || v.Covers("acme/SHOP") != step.reads || v.MayRule(repo.ID()) != step.acts {
			t.Errorf("at %+v she is %+v", step, v.Harness)
		}
	}
}

func TestNobodyReadsWhatGitHubCannotConfirm(t *testing.T) {
	r := start(t)
	secret, _ := r.signIn(githubsim.Maintainer)
	_, err := r.viewer(secret)
	simtest.OK(t, err)
	r.ahead.Add(int64(signin.Recheck))
	r.sim.Fail(githubsim.Fault{Path: "/user/installations"})
	if _, err := r.viewer(secret); !github.Failed(err) {
		t.Errorf("in an outage: %v", err)
	}
	r.sim.Fail(githubsim.Fault{Path: "/user", Status: http.StatusUnauthorized})
	if _, err := r.viewer(secret); !errors.Is(err, signin.ErrNoSession) {
		t.Errorf("with a revoked token: %v", err)
	}
}

func TestEveryPageOfRepositoriesIsRead(t *testing.T) {
	r := start(t)
	const repos = 102
	for i := range repos - 1 {
		simtest.Repo(t, r.sim, fmt.Sprintf("acme/r%d", i))
	}
	simtest.Repo(t, r.sim, "other/site")
	secret, _ := r.signIn(githubsim.Developer)
	v, err := r.viewer(secret)
	if err != nil || len(v.RepoIDs) != repos {
		t.Errorf("got %+v, %v", v, err)
	}
}

func TestSessionsAreSealedExpireAndAreClearedAway(t *testing.T) {
	r := start(t)
	secret, token := r.signIn("rita")
	admin, err := r.WithToken(t.Context(), adminToken)
	simtest.OK(t, err)
	stored, sessions := r.dump()
	for _, hidden := range []string{secret, token, admin, adminToken} {
		if sessions != 2 || bytes.Contains(stored, []byte(hidden)) {
			t.Errorf("the store holds:\n%s", stored)
		}
	}
	r.ahead.Add(int64(signin.Life))
	for _, ended := range []string{secret, admin, ""} {
		if _, err := r.viewer(ended); !errors.Is(err, signin.ErrNoSession) {
			t.Errorf("an expired session gives %v", err)
		}
	}
	r.signIn("rita")
	if _, sessions := r.dump(); sessions != 1 {
		t.Errorf("%d sessions are stored", sessions)
	}
}

func TestANewAdminTokenEndsTheOldOnesSessions(t *testing.T) {
	r := start(t)
	secret, err := r.WithToken(t.Context(), adminToken)
	simtest.OK(t, err)
	r.Service = signin.New(r.store, roster.New(r.store, "another-"+adminToken), r.app)
	if v, err := r.viewer(secret); err == nil {
		t.Errorf("it is still %s", v.Slug)
	}
}

func TestALinkAndASessionDoNotPassForEachOther(t *testing.T) {
	r := start(t)
	key, err := r.Link(t.Context(), adminToken)
	simtest.OK(t, err)
	secret, err := r.WithLink(t.Context(), key)
	simtest.OK(t, err)
	_, err = r.viewer(secret)
	simtest.OK(t, err)
	_, asSession := r.viewer(key)
	_, asLink := r.WithLink(t.Context(), secret)
	if !errors.Is(asSession, signin.ErrNoSession) || !errors.Is(asLink, signin.ErrNoSession) {
		t.Errorf("got %v and %v", asSession, asLink)
	}
}
