package github

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"time"

	gh "github.com/google/go-github/v66/github"
)

const (
	callTimeout  = 30 * time.Second
	maxAnswer    = 32 << 20
	maxRedirects = 5
)

// A client calls GitHub as one installation, or as the App.
//
// go-github builds its requests, but answers are decoded here: the library's types cost many times the few fields
// that are needed, and its own record of rate limits is neither shared nor complete.
type client struct {
	app          *App
	installation int64
	limits       *limits
	tokens       *tokenSource // nil for the App
	grant        grant
	http         http.Client
}

func (a *App) newClient(installation int64) *client {
	c := &client{
		app: a, installation: installation,
		limits: &limits{app: a, installation: installation, writer: make(chan struct{}, 1)},
	}
	c.http.CheckRedirect = c.checkRedirect
	if installation == 0 {
		signed := a.asApp(roundTripper(c.exchange))
		c.http.Transport = roundTripper(func(req *http.Request) (*http.Response, error) {
			req = req.Clone(req.Context())
			req.Header.Del("Accept") // ghinstallation adds its own
			return signed.RoundTrip(req)
		})
		return c
	}
	c.tokens = newTokenSource(c, gh.InstallationTokenOptions{})
	c.http.Transport = roundTripper(func(req *http.Request) (*http.Response, error) {
		return c.tokens.send(req, bearer, c.exchange)
	})
	return c
}

func bearer(req *http.Request, token string) { req.Header.Set("Authorization", "Bearer "+token) }

// checkRedirect lets a renamed repository be followed. A write that turned into a GET would look like a success.
func (c *client) checkRedirect(req *http.Request, via []*http.Request) error {
	switch {
	case req.Method != via[0].Method:
		return unsentError{fmt.Errorf("refused a redirect that turns %s into %s", via[0].Method, req.Method)}
	case len(via) > maxRedirects:
		return unsentError{errors.New("too many redirects")}
	}
	return nil
}

// exchange is the one place where an API request leaves the process.
func (c *client) exchange(req *http.Request) (*http.Response, error) {
	if !c.app.hosts.owns(req.URL) {
		return nil, unsentError{fmt.Errorf("refused to take credentials to %s://%s", req.URL.Scheme, req.URL.Host)}
	}
	resp, err := c.app.transport.RoundTrip(req)
	if c.app.observe != nil {
		call := Call{Installation: c.installation, Method: req.Method, Remaining: -1}
		if err == nil {
			call.Status = resp.StatusCode
			if n, err := strconv.Atoi(resp.Header.Get("X-Ratelimit-Remaining")); err == nil && coreQuota(resp.Header) {
				call.Remaining = n
			}
		}
		c.app.observe(call)
	}
	return resp, err
}

// coreQuota says whether an answer counts against the REST quota. GraphQL has one of its own.
func coreQuota(h http.Header) bool { return cmp.Or(h.Get("X-Ratelimit-Resource"), "core") == "core" }

// failure reads an unsuccessful answer, and pauses the installation if it is a rate limit.
func (c *client) failure(ctx context.Context, resp *http.Response) error {
	err := failure(resp, c.limits.backoff())
	if limit, ok := errors.AsType[*RateLimitError](err); ok && (coreQuota(resp.Header) || !quotaSpent(resp.Header)) {
		c.limits.pause(ctx, limit.Until)
	}
	if is[*PermissionError](err) {
		c.renewGrant()
	}
	return err
}
