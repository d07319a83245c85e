package github

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"sync"
	"time"

	"github.com/goccy/go-json"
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

// renewGrant drops the token, which would go on lacking a permission for an hour after it was granted.
func (c *client) renewGrant() {
	if c.tokens != nil {
		c.tokens.discard(c.tokens.minter.Load())
	}
}

type request struct {
	method, path string
	body         any
	accept, etag string
	// query marks a POST that changes nothing.
	query bool
}

type answer struct {
	header    http.Header
	unchanged bool
}

var answerBuffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

// do makes one call and passes a successful answer's body to read, which must not keep it.
func (c *client) do(ctx context.Context, r request, read func([]byte) error) (answer, error) {
	ans, err := c.send(ctx, r, read)
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		err = wrapped.Err
	}
	if err != nil {
		return answer{}, callError{fmt.Errorf("%s %s: %w", r.method, r.path, err)}
	}
	return ans, nil
}

func (c *client) send(ctx context.Context, r request, read func([]byte) error) (answer, error) {
	req, err := c.app.requests.NewRequest(r.method, r.path, r.body)
	if err = cmp.Or(err, ctx.Err(), c.limits.check(ctx)); err != nil {
		return answer{}, unsentError{err}
	}
	if r.accept != "" {
		req.Header.Set("Accept", r.accept)
	}
	if r.etag != "" {
		req.Header.Set("If-None-Match", r.etag)
	}
	if c.app.writeGap > 0 && r.method != http.MethodGet && !r.query {
		if err := c.limits.pace(ctx); err != nil {
			return answer{}, err
		}
		defer c.limits.wrote()
	}

	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	resp, err := c.http.Do(req.WithContext(ctx))
	if err != nil {
		return answer{}, err
	}
	defer resp.Body.Close()
	ans := answer{header: resp.Header, unchanged: r.etag != "" && resp.StatusCode == http.StatusNotModified}
	if !ans.unchanged && resp.StatusCode/100 != 2 {
		return answer{}, c.failure(ctx, resp)
	}
	c.limits.passed()
	if ans.unchanged {
		return ans, nil
	}
	return ans, readBody(resp.Body, read)
}

func readBody(body io.Reader, read func([]byte) error) error {
	buf := answerBuffers.Get().(*bytes.Buffer)
	defer answerBuffers.Put(buf)
	buf.Reset()
	n, err := buf.ReadFrom(io.LimitReader(body, maxAnswer+1))
	switch {
	case err != nil:
		return fmt.Errorf("reading the answer: %w", err)
	case n > maxAnswer:
		return fmt.Errorf("the answer is %w: over %d MB", ErrTooLarge, maxAnswer>>20)
	case read == nil:
		return nil
	}
	return read(buf.Bytes())
}

// into decodes an answer into out.
func into(out any) func([]byte) error {
	return func(body []byte) error {
		if err := json.Unmarshal(body, out); err != nil {
			return fmt.Errorf("decoding the answer: %w", err)
		}
		return nil
	}
}
