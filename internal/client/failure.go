package client

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"strconv"
	"time"

	"github.com/conclave/conclave/internal/wire"
	"github.com/conclave/conclave/thread"
)

// UnreachableError is a call with no clear answer. The server may or may not have acted on it.
type UnreachableError struct {
	Server string
	Err    error
}

func (e *UnreachableError) Error() string {
	return fmt.Sprintf("no answer from %s: %v", e.Server, e.Err)
}

func (e *UnreachableError) Unwrap() error { return e.Err }

// failure explains a status other than 2xx, which may come from a proxy rather than the server.
func (c *Client) failure(response *http.Response) error {
	var problem wire.Problem
	_ = json.NewDecoder(io.LimitReader(response.Body, wire.MaxRequestBytes)).Decode(&problem) // else it has no code
	seconds, _ := strconv.ParseUint(response.Header.Get("Retry-After"), 10, 24)
	refusal := &thread.Refusal{Code: problem.Code, Detail: problem.Detail, RetryAfter: time.Duration(seconds) * time.Second}
	switch status := response.StatusCode; {
	case status >= 500 && problem.Code != thread.Unavailable, status == http.StatusRequestTimeout:
		return &UnreachableError{Server: c.base, Err: errors.New(response.Status)}
	case problem.Code != "":
	case status == http.StatusTooManyRequests:
		refusal.Code, refusal.Detail = thread.RateLimited, "a proxy asks for fewer requests"
	case status == http.StatusRequestEntityTooLarge:
		refusal.Code, refusal.Detail = thread.TooLarge, "a proxy refuses a request of this size"
	case status/100 == 3:
		return fmt.Errorf("%s redirects to %s; the token is not sent on, so give the server's final address", c.base, response.Header.Get("Location"))
	default:
		return fmt.Errorf("%s answered %s; is that a conclave server?", response.Request.URL, response.Status)
	}
	return refusal
}

// Transient reports whether the same call may succeed later.
func Transient(err error) bool {
	_, unreachable := errors.AsType[*UnreachableError](err)
	code := thread.CodeOf(err)
	return unreachable || code == thread.Unavailable || code == thread.RateLimited
}

// RetryAfter is how long the server asked its caller to wait, or 0.
func RetryAfter(err error) time.Duration {
	if refusal, ok := errors.AsType[*thread.Refusal](err); ok {
		return refusal.RetryAfter
	}
	return 0
}

const (
	firstPause   = 250 * time.Millisecond
	longestPause = 15 * time.Second
)

// Backoff spaces out the retries of a failing call. The zero value starts afresh.
type Backoff struct{ pause time.Duration }

// Wait sleeps for longer each time, and at least as long as the failure asks. Its error is the context's.
func (b *Backoff) Wait(ctx context.Context, failure error) error {
	b.pause = min(max(2*b.pause, firstPause), longestPause)
	jittered := b.pause/2 + rand.N(b.pause/2) //nolint:gosec // only spreads reconnections out
	return Sleep(ctx, max(jittered, RetryAfter(failure)))
}

// Sleep waits, or returns why the context ended.
func Sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(d):
		return nil
	}
}
