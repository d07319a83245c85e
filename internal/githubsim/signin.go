package githubsim

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
)

const userTokenLife = 8 * time.Hour

// authorizePage asks who is signing in: anyone may be anyone, by posting the field "login".
func (s *Sim) authorizePage(r *http.Request) (webPage, error) {
	callback := cmp.Or(r.FormValue("redirect_uri"), cmp.Or(s.app.CallbackURLs...))
	switch {
	case r.FormValue("client_id") != s.app.ClientID:
		return webPage{}, errNotFound
	case !slices.Contains(s.app.CallbackURLs, callback):
		return webPage{}, refuse(400, "The redirect_uri is not associated with this application.")
	case r.FormValue("code_challenge") != "" && r.FormValue("code_challenge_method") != "S256":
		return webPage{}, refuse(400, "The code_challenge_method must be S256.")
	case r.PostFormValue("login") == "":
		return webPage{Title: "Authorize " + s.app.Slug, Fields: []field{{"login", "text", Maintainer}}}, nil
	}
	code := rand.Text()
	s.grants[code] = grant{expires: s.now().Add(10 * time.Minute), login: r.PostFormValue("login"), challenge: r.FormValue("code_challenge")}
	return redirect(callback, url.Values{"code": {code}, "state": {r.FormValue("state")}})
}

// SetCallbackURLs says where signing in may return to.
func (s *Sim) SetCallbackURLs(urls ...string) {
	defer s.lock()()
	s.app.CallbackURLs = slices.Clone(urls)
}

// serveAccessToken answers 200 even to a failure, and as a form unless asked for JSON.
func (s *Sim) serveAccessToken(w http.ResponseWriter, r *http.Request) {
	readForm(w, r)
	answer := s.exchange(r)
	if strings.Contains(r.Header.Get("Accept"), "json") {
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(answer)
		return
	}
	w.Header().Set("Content-Type", "application/x-www-form-urlencoded")
	_, _ = io.WriteString(w, answer.form().Encode())
}

// exchanged is an error or a token.
type exchanged struct {
	Error string `json:"error,omitempty"`
	*userToken
}

type userToken struct {
	AccessToken string `json:"access_token"`
	TokenType   string `json:"token_type"`
	Scope       string `json:"scope"`
	ExpiresIn   int    `json:"expires_in"`
}

func (e exchanged) form() url.Values {
	if e.userToken == nil {
		return url.Values{"error": {e.Error}}
	}
	return url.Values{"access_token": {e.AccessToken}, "token_type": {e.TokenType}, "scope": {e.Scope}, "expires_in": {strconv.Itoa(e.ExpiresIn)}}
}

func (s *Sim) exchange(r *http.Request) exchanged {
	defer s.lock()()
	id, secret, _ := r.BasicAuth()
	if cmp.Or(id, r.FormValue("client_id")) != s.app.ClientID || cmp.Or(secret, r.FormValue("client_secret")) != s.app.ClientSecret {
		return exchanged{Error: "incorrect_client_credentials"}
	}
	g, ok := s.redeem(r.FormValue("code"))
	sum := sha256.Sum256([]byte(r.FormValue("code_verifier")))
	if !ok || g.login == "" || g.challenge != "" && g.challenge != base64.RawURLEncoding.EncodeToString(sum[:]) {
		return exchanged{Error: "bad_verification_code"}
	}
	access := "ghu_" + rand.Text()
	s.tokens[access] = &token{login: g.login, permissions: s.app.Permissions, expires: s.now().Add(userTokenLife)}
	return exchanged{userToken: &userToken{AccessToken: access, TokenType: "bearer", ExpiresIn: int(userTokenLife.Seconds())}}
}

// asUser refuses an installation's token.
func asUser(handle func(*call) (any, error)) func(*call) (any, error) {
	return func(c *call) (any, error) {
		if c.token.installation != nil {
			return nil, notAccessible("")
		}
		return handle(c)
	}
}

func (c *call) getUser() (any, error) { return c.user(cmp.Or(c.vars["login"], c.token.login)), nil }

func (c *call) listUserInstallations() (any, error) {
	all := filter(c.installations, func(in *installation) bool { return slices.ContainsFunc(in.repos, c.token.covers) })
	return struct {
		TotalCount    int                `json:"total_count"`
		Installations []installationJSON `json:"installations"`
	}{len(all), mapped(page(c, all), c.installationJSON)}, nil
}

func (c *call) listUserRepos() (any, error) {
	in, err := c.installation(c.number("id"))
	if err != nil || !slices.ContainsFunc(in.repos, c.token.covers) {
		return nil, errNotFound
	}
	return c.repoList(in), nil
}
