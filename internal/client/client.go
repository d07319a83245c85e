// Package client calls a conclave server's API.
//
// What the server turns down comes back as a [*thread.Refusal]. A rate limit is waited out, for as long as the context
// allows; nothing else is retried, and [Transient] tells the caller what is worth another try. Redirects are never
// followed, so the token goes to the given server and nowhere else.
package client

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"
	"unicode"

	"github.com/conclave/conclave/internal/wire"
	"github.com/conclave/conclave/thread"
)

// callTimeout leaves room for the longest poll.
const callTimeout = (wire.MaxWaitSeconds + 30) * time.Second

// Client is safe for concurrent use.
type Client struct {
	base, token string
	http        *http.Client
	timeout     time.Duration // of one call; 0 for none
}

// New makes a client of the server at base. Only Join works without a token.
func New(base, token string) (*Client, error) {
	u, err := url.Parse(strings.TrimSpace(base))
	if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" || u.User != nil || u.RawQuery+u.Fragment != "" {
		return nil, errors.New("the server's address must look like https://conclave.example.com")
	}
	if strings.ContainsFunc(token, unicode.IsControl) {
		return nil, errors.New("the token must be one line of text")
	}
	return &Client{base: strings.TrimRight(u.String(), "/"), token: token, timeout: callTimeout, http: &http.Client{
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}, nil
}

// URL is the server's address, with no slash at the end.
func (c *Client) URL() string { return c.base }

// route is a path under /v1, each part escaped.
func route(parts ...string) string {
	path := "/v1"
	for _, part := range parts {
		path += "/" + url.PathEscape(part)
	}
	return path
}

// call sends body, if any, as JSON and decodes the answer. A 204 gives nil.
func call[T any](ctx context.Context, c *Client, method, path string, body any) (*T, error) {
	data, err := c.fetch(ctx, method, path, body)
	if err != nil || data == nil {
		return nil, err
	}
	answer := new(T)
	if err := json.Unmarshal(data, answer); err != nil {
		return nil, fmt.Errorf("read the answer to %s %s%s; is that a conclave server? %w", method, c.base, path, err)
	}
	return answer, nil
}

// ask is call where an answer is due.
func ask[T any](ctx context.Context, c *Client, method, path string, body any) (*T, error) {
	answer, err := call[T](ctx, c, method, path, body)
	if err == nil && answer == nil {
		return nil, fmt.Errorf("%s %s%s gave no answer; is that a conclave server?", method, c.base, path)
	}
	return answer, err
}

// tell is call where no answer is due.
func (c *Client) tell(ctx context.Context, method, path string, body any) error {
	_, err := c.fetch(ctx, method, path, body)
	return err
}

func (c *Client) fetch(ctx context.Context, method, path string, body any) ([]byte, error) {
	var payload bytes.Buffer
	if body != nil {
		encoder := json.NewEncoder(&payload)
		encoder.SetEscapeHTML(false) // escapes would count against the size limit
		if err := encoder.Encode(body); err != nil {
			return nil, fmt.Errorf("encode the request to %s: %w", path, err)
		}
	}
	for {
		data, err := c.fetchOnce(ctx, method, path, payload.Bytes())
		if thread.CodeOf(err) != thread.RateLimited {
			return data, err
		}
		if err := Sleep(ctx, max(RetryAfter(err), firstPause)); err != nil {
			return nil, err
		}
	}
}

func (c *Client) fetchOnce(ctx context.Context, method, path string, payload []byte) ([]byte, error) {
	if c.timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, c.timeout)
		defer cancel()
	}
	response, err := c.open(ctx, method, path, bytes.NewReader(payload), http.Header{"Content-Type": {"application/json"}})
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode == http.StatusNoContent {
		return nil, nil
	}
	data, err := io.ReadAll(response.Body)
	if err != nil {
		return nil, &UnreachableError{Server: c.base, Err: err}
	}
	return data, nil
}

// open sends one request, with no time limit of its own. The caller closes the body of a success.
func (c *Client) open(ctx context.Context, method, path string, body io.Reader, header http.Header) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, method, c.base+path, body)
	if err != nil {
		return nil, fmt.Errorf("make the request to %s: %w", path, err)
	}
	request.Header.Set("User-Agent", "conclave")
	for name, values := range header {
		request.Header[name] = values
	}
	if c.token != "" {
		request.Header.Set("Authorization", "Bearer "+c.token)
	}
	response, err := c.http.Do(request)
	if err != nil {
		return nil, &UnreachableError{Server: c.base, Err: errors.Unwrap(err)}
	}
	if response.StatusCode/100 == 2 {
		return response, nil
	}
	defer response.Body.Close()
	return nil, c.failure(response)
}
