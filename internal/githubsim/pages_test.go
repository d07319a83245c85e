package githubsim_test

import (
	"io"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"golang.org/x/oauth2"
)

// submit posts a form, and returns the status and the code in any redirect, which it does not follow.
func submit(address string, form url.Values) (int, string) {
	browser := http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	resp := must(browser.PostForm(address, form))
	defer resp.Body.Close()
	return resp.StatusCode, must(url.Parse(resp.Header.Get("Location"))).Query().Get("code")
}

func TestRegisterInstallAndSignIn(t *testing.T) {
	f, ctx := setUp(t), t.Context()
	site := f.sim.URL()
	register := func(extra string) (int, string) {
		manifest := `{"url":"` + site + `","redirect_url":"` + site + `","callback_urls":["` + site + `"]` + extra + `}`
		return submit(site+"/organizations/acme/settings/apps/new?state=s", url.Values{"manifest": {manifest}, "name": {"My Bot"}})
	}
	for _, bad := range []string{`,"default_events":["installation"]`, `,"default_events":["push"]`, `,"hook_attributes":{"url":"` + site + `"}`} {
		refused, _ := register(bad)
		f.equal(bad, refused, 422)
	}
	_, code := register("")
	app := got(f.client(nil).Apps.CompleteAppManifest(ctx, code))
	f.equal("a code works once", status(f.client(nil).Apps.CompleteAppManifest(ctx, code)), 404)
	f.equal("registering does not install", f.repo.InstallationID(), int64(0))
	submit(site+"/github-apps/my-bot/installations/new", url.Values{"account": {owner}})

	config := oauth2.Config{ClientID: app.GetClientID(), ClientSecret: app.GetClientSecret(), Endpoint: oauth2.Endpoint{
		AuthURL: site + "/login/oauth/authorize", TokenURL: site + "/login/oauth/access_token",
	}}
	signIn := func(login, verifier string) (*oauth2.Token, error) {
		_, code := submit(config.AuthCodeURL("s", oauth2.S256ChallengeOption("right")), url.Values{"login": {login}})
		return config.Exchange(ctx, code, oauth2.VerifierOption(verifier))
	}
	_, err := signIn("dev", "wrong")
	f.equal("wrong verifier is refused", err != nil, true)
	for login, want := range map[string]int{"dev": 1, "stranger": 0} {
		user := f.client(nil).WithAuthToken(must(signIn(login, "right")).AccessToken)
		f.equal("login", got(user.Users.Get(ctx, "")).GetLogin(), login)
		f.equal("installations", len(got(user.Apps.ListUserInstallations(ctx, nil))), want)
	}
}

func TestPullPageEscapesText(t *testing.T) {
	f := setUp(t)
	must(f.pull.Comment("<script>"))
	resp := must(http.Get(f.pull.URL()))
	defer resp.Body.Close()
	f.equal("escaped", strings.Contains(string(must(io.ReadAll(resp.Body))), "&lt;script&gt;"), true)
}
