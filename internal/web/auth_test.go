package web_test

import (
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/conclave/conclave/app"
	"github.com/conclave/conclave/internal/githubsim"
	"github.com/conclave/conclave/internal/githubsim/simtest"
	"github.com/conclave/conclave/internal/testbed"
	"github.com/conclave/conclave/thread"
)

func stay(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }

func TestAStrangerGetsOnlyTheSignInPage(t *testing.T) {
	r := start(t, testbed.Options{})
	pull, u := r.blocked(r.Repo, "Secret plans", bug), r.stranger()
	for _, path := range []string{"/", "/threads", pathOf(pull), "/hunts", "/harnesses"} {
		page := u.get(path).has(http.StatusOK, "Sign in with GitHub").lacks("Secret plans")
		if policy := page.Header.Get("Content-Security-Policy"); !strings.HasPrefix(policy, "default-src 'none'") || strings.Contains(policy, "unsafe") {
			t.Errorf("the policy is %q", policy)
		}
	}
	u.get("/live").has(http.StatusUnauthorized)
	u.post(pathOf(pull)+"/findings/F1/dismiss", "reason", "no").has(http.StatusUnauthorized, "nothing was changed")
	u.post("/auth/token", "token", "wrong").has(http.StatusUnauthorized, "not the admin token")
	u.post("/auth/token", "token", r.a.Token).has(http.StatusForbidden, "viewer role")
	u.get("/auth/link?key=wrong").has(http.StatusUnauthorized)
	r.Wait(pull, "changes_requested/upheld")
}

func TestSigningInLeadsOnlyToTheConsole(t *testing.T) {
	u := start(t, testbed.Options{}).stranger()
	u.CheckRedirect = stay
	for next, want := range map[string]string{
		"/threads/1-2": "/threads/1-2", "/threads?q=a+b&repo=acme%2Fshop": "/threads?q=a+b&repo=acme%2Fshop",
		"": "/", "//example.com": "/", "/\\example.com": "/", "https://example.com": "/", "/\t/example.com": "/", "/a/..//example.com": "/",
	} {
		if got := u.post("/auth/token", "token", testbed.AdminToken, "next", next).Header.Get("Location"); got != want {
			t.Errorf("%q leads to %q", next, got)
		}
	}
}

func TestOnlyTheBrowserThatBeganASignInFinishesIt(t *testing.T) {
	r := start(t, testbed.Options{})
	u, other := r.stranger(), r.stranger()
	atGitHub := u.get("/auth/github?next=/hunts").Request.URL
	u.CheckRedirect = stay
	callback := u.post(atGitHub.String(), "login", reader).Header.Get("Location")
	other.get(callback).has(http.StatusUnauthorized, "not started in this browser")
	other.get("/auth/callback?code=x").has(http.StatusUnauthorized, "not started in this browser")
	state := other.get("/auth/github").Request.URL.Query().Get("state")
	other.get(strings.Replace(callback, atGitHub.Query().Get("state"), state, 1)).has(http.StatusUnauthorized, "bad_verification_code")

	state = u.get("/auth/github").Header.Get("Location")
	asked, _ := url.Parse(state)
	u.get("/auth/callback?error=access_denied&state="+asked.Query().Get("state")).has(http.StatusUnauthorized, "cancelled on GitHub")
}

func TestAFormFromAnotherSiteIsRefused(t *testing.T) {
	r := start(t, testbed.Options{})
	pull, u := r.blocked(r.Repo, "Averages", bug), r.admin()
	for header, value := range map[string]string{"Sec-Fetch-Site": "same-site", "Origin": "https://example.com"} {
		req := u.request(http.MethodPost, pathOf(pull)+"/findings/F1/dismiss", "reason", "forged")
		req.Header.Set(header, value)
		u.send(req).has(http.StatusForbidden, "another site")
	}
	u.post(pathOf(pull)+"/override", "reason", strings.Repeat("x", 1<<19)).has(http.StatusUnprocessableEntity, "256 KB")
	r.Wait(pull, "changes_requested/upheld")
}

func TestASessionHoldsOnEveryReplicaUntilItEnds(t *testing.T) {
	r := start(t, testbed.Options{Redis: true})
	u, replica := r.person(reader), r.Replica()
	site, _ := url.Parse(r.URL)
	cookies := u.Jar.Cookies(site)
	u.get(replica.URL+"/threads").has(http.StatusOK, reader, "Sign out")
	u.post("/auth/out").has(http.StatusOK, "Sign in to conclave")
	u.Jar.SetCookies(site, cookies)
	u.get(replica.URL+"/threads").has(http.StatusOK, "Sign in to conclave")
}

func TestASessionEndsWithItsToken(t *testing.T) {
	r := start(t, testbed.Options{})
	deputy, u := r.Join("deputy", thread.Grant{Roles: []thread.Role{thread.RoleAdmin}}), r.stranger()
	u.post("/auth/token", "token", deputy.Token).has(http.StatusOK, "deputy", "Sign out")
	simtest.OK(t, r.Admin.Revoke(t.Context(), "deputy"))
	u.get("/").has(http.StatusOK, "Sign in to conclave")
}

func TestSigningInIsThrottled(t *testing.T) {
	u := start(t, testbed.Options{Tune: func(s *app.Settings) { s.RateLimit = "50" }}).stranger()
	for range 500 {
		if page := u.post("/auth/token", "token", "wrong"); page.StatusCode != http.StatusUnauthorized {
			page.has(http.StatusTooManyRequests, "Too many sign-ins")
			return
		}
	}
	t.Error("every attempt was let through")
}

func TestBehindAProxyCookiesAreSecureAndLinksKeepThePrefix(t *testing.T) {
	u := start(t, testbed.Options{Tune: func(s *app.Settings) { s.PublicURL = "https://example.com/conclave" }}).stranger()
	u.CheckRedirect = stay
	u.get("/auth").has(http.StatusOK, `href="/conclave/static/console.css`, `action="/conclave/auth/token"`)
	page := u.post("/auth/token", "token", testbed.AdminToken)
	cookie := page.Cookies()[0]
	if !cookie.Secure || !cookie.HttpOnly || cookie.SameSite != http.SameSiteLaxMode || !strings.HasPrefix(cookie.Name, "__Host-") || page.Header.Get("Location") != "/conclave/" {
		t.Errorf("got %v and %s", cookie, page.Header.Get("Location"))
	}
}

func TestWithoutAClientIDOnlyTheTokenSignsIn(t *testing.T) {
	t.Parallel()
	u := (&rig{Bed: testbed.Start(t, testbed.Options{}), t: t}).stranger()
	u.get("/").has(http.StatusOK, "Admin token").lacks("with-github")
	u.get("/auth/github").has(http.StatusNotFound, "CONCLAVE_GITHUB_CLIENT_ID")
}

func TestAReaderCannotAct(t *testing.T) {
	r := start(t, testbed.Options{})
	pull, u := r.blocked(r.Repo, "Averages", bug), r.person(reader)
	u.get(pathOf(pull)).has(http.StatusOK, bug.Title).lacks("Dismiss F1", "Override", "Review again")
	u.get("/harnesses").has(http.StatusOK, "Scoreboard").lacks("Revoke", "Invite a harness")
	for _, path := range []string{pathOf(pull) + "/findings/F1/dismiss", pathOf(pull) + "/override", pathOf(pull) + "/review", "/halts", "/invites", "/harnesses/ada/revoke"} {
		u.post(path, "reason", "because", "head_sha", pull.Head(), "family", "x", "repos", "acme/shop").has(http.StatusForbidden)
	}
	r.Wait(pull, "changes_requested/upheld")
}

func TestANameThatHasPassedOnDoesNotOpenTheOldRepository(t *testing.T) {
	r := start(t, testbed.Options{})
	old := simtest.Repo(t, r.Sim, "acme/vault")
	secret := r.blocked(old, "Secret plans", bug)
	path := pathOf(secret)
	r.Settle()
	simtest.OK(t, old.Delete())
	r.Settle() // until the server knows, the name is still the old one's
	heir, err := r.Sim.CreateRepo(githubsim.RepoOptions{Name: "acme/vault"})
	simtest.OK(t, err)
	simtest.OK(t, heir.SetRole(reader, "write"))
	r.open(heir, "Public plans")

	u := r.person(reader)
	for _, list := range []string{"/", "/threads?q=plans", "/threads?repo=acme/vault"} {
		u.get(list).has(http.StatusOK, "Public plans").lacks("Secret plans")
	}
	u.get(path).has(http.StatusNotFound).lacks("Secret plans")
	u.post(path+"/findings/F1/dismiss", "reason", "mine now").has(http.StatusNotFound)
}
