package web

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"net/http"
	"net/url"
	"regexp"
	"time"

	"golang.org/x/oauth2"

	"github.com/conclave/conclave/internal/api"
	"github.com/conclave/conclave/internal/github"
	"github.com/conclave/conclave/internal/signin"
	"github.com/conclave/conclave/thread"
)

const (
	sessionCookie = "conclave_session"
	attemptCookie = "conclave_sign_in" // while the browser is at GitHub
	attemptLife   = 10 * time.Minute
)

// cookieName has browsers refuse, over HTTPS, a namesake that a neighbouring host has set.
func (c *Console) cookieName(name string) string {
	if c.secure {
		return "__Host-" + name
	}
	return name
}

func (c *Console) cookie(v *visit, name string) string {
	if cookie, err := v.Cookie(c.cookieName(name)); err == nil {
		return cookie.Value
	}
	return ""
}

// setCookie is lax, not strict, so that the check's Details link arrives signed in. A negative life deletes it.
func (c *Console) setCookie(v *visit, name, value string, life time.Duration) {
	http.SetCookie(v.w, &http.Cookie{ //nolint:gosec // it is Secure wherever the public address is
		Name: c.cookieName(name), Value: value, Path: "/", MaxAge: int(life.Seconds()),
		HttpOnly: true, Secure: c.secure, SameSite: http.SameSiteLaxMode,
	})
}

var pagePath = regexp.MustCompile(`^(/[\w-]+){1,2}(\?[\w%&=+.~*/:-]*)?$`)

// maxPagePath keeps the cookie that carries a path within what browsers store.
const maxPagePath = 1024

// localPath is where to go after signing in: a page of the console, whatever was asked for.
func localPath(path string) string {
	if len(path) <= maxPagePath && pagePath.MatchString(path) {
		return path
	}
	return "/"
}

func (c *Console) signedIn(next handler) handler {
	return func(v *visit) (err error) {
		v.viewer, err = c.sessions.Viewer(v.Context(), c.cookie(v, sessionCookie), signin.Recheck)
		switch {
		case err == nil:
			return next(v)
		case thread.CodeOf(err) != thread.Unauthenticated:
			return err
		case v.Method == http.MethodPost:
			return c.showSignIn(v, thread.Refuse(thread.Unauthenticated, "your session has ended, so nothing was changed; sign in and try again"))
		}
		return c.redirect(v, "/auth?"+url.Values{"next": {localPath(v.URL.RequestURI())}}.Encode())
	}
}

// throttled also shows a refused attempt on the sign-in page.
func (c *Console) throttled(attempt handler) handler {
	return func(v *visit) error {
		err := c.AdmitSignIn(v.Request)
		if err == nil {
			err = attempt(v)
		}
		if thread.CodeOf(err) != "" {
			return c.showSignIn(v, err)
		}
		return err
	}
}

type signInView struct {
	Next, GitHub, Problem string
}

func (c *Console) signInPage(v *visit) error { return c.showSignIn(v, nil) }

func (c *Console) showSignIn(v *visit, refused error) error {
	view, status := signInView{Next: localPath(v.field("next"))}, http.StatusOK
	if c.oauth != nil { // at the public address, since the attempt's cookie must be there when GitHub sends the browser back
		view.GitHub = c.PublicURL + "/auth/github?" + url.Values{"next": {view.Next}}.Encode()
	}
	if refused != nil {
		refusal := api.Explain(refused)
		view.Problem, status = sentence(refusal.Detail), api.StatusOf(refusal.Code)
	}
	return c.show(v, page{template: "signin", status: status, Title: "Sign in", View: view})
}

var errNoOAuth = thread.Refuse(thread.NotFound, "signing in with GitHub needs CONCLAVE_GITHUB_CLIENT_ID and CONCLAVE_GITHUB_CLIENT_SECRET on the server")

func (c *Console) goToGitHub(v *visit) error {
	if c.oauth == nil {
		return errNoOAuth
	}
	state, verifier := rand.Text(), oauth2.GenerateVerifier()
	c.setCookie(v, attemptCookie, url.Values{"state": {state}, "verifier": {verifier}, "next": {localPath(v.field("next"))}}.Encode(), attemptLife)
	http.Redirect(v.w, v.Request, c.oauth.URL(state, verifier), http.StatusSeeOther)
	return nil
}

func (c *Console) backFromGitHub(v *visit) error {
	if c.oauth == nil {
		return errNoOAuth
	}
	attempt, _ := url.ParseQuery(c.cookie(v, attemptCookie)) // a spoilt one has no state
	if state := attempt.Get("state"); state == "" || subtle.ConstantTimeCompare([]byte(state), []byte(v.field("state"))) != 1 {
		return thread.Refuse(thread.Unauthenticated, "that sign-in was not started in this browser, or took too long; start it again")
	}
	c.setCookie(v, attemptCookie, "", -time.Second)
	v.Form.Set("next", attempt.Get("next"))
	if v.field("code") == "" {
		return thread.Refuse(thread.Unauthenticated, "the sign-in was cancelled on GitHub")
	}
	token, err := c.oauth.Exchange(v.Context(), v.field("code"), attempt.Get("verifier"))
	if errors.Is(err, github.ErrSignedOut) {
		return thread.Refuse(thread.Unauthenticated, "%v; try again, and if that fails have an admin check the App's client secret", err)
	}
	if err != nil {
		return err
	}
	return c.enter(v, c.sessions.WithGitHub, token)
}

func (c *Console) signInByToken(v *visit) error {
	return c.enter(v, c.sessions.WithToken, v.field("token"))
}

func (c *Console) signInByLink(v *visit) error {
	return c.enter(v, c.sessions.WithLink, v.field("key"))
}

func (c *Console) enter(v *visit, start func(context.Context, string) (string, error), credential string) error {
	secret, err := start(v.Context(), credential)
	if err != nil {
		return err
	}
	c.setCookie(v, sessionCookie, secret, signin.Life)
	return c.redirect(v, localPath(v.field("next")))
}

func (c *Console) signOut(v *visit) error {
	if err := c.sessions.End(v.Context(), c.cookie(v, sessionCookie)); err != nil {
		return err
	}
	c.setCookie(v, sessionCookie, "", -time.Second)
	return c.redirect(v, "/auth")
}

// Link is an address that signs in whoever opens it as the holder of the token, without showing them the token.
func (c *Console) Link(ctx context.Context, token string) (string, error) {
	key, err := c.sessions.Link(ctx, token)
	return c.PublicURL + "/auth/link?key=" + key, err
}
