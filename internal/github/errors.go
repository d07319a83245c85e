package github

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strconv"
	"strings"
	"time"

	gh "github.com/google/go-github/v66/github"
)

// Errors that callers branch on, with errors.Is.
var (
	// ErrNotFound is an absence, or something that the installation may not see.
	ErrNotFound = errors.New("not found")
	// ErrTooLarge is an answer that cannot be had whole.
	ErrTooLarge = errors.New("too large")
	// ErrInvalid is a 422: the same request would be refused again.
	ErrInvalid = errors.New("invalid")
	// ErrSuspended and ErrUninstalled tell of the installation. Neither is ever an ErrNotFound.
	ErrSuspended   = errors.New("the installation is suspended")
	ErrUninstalled = errors.New("the installation was removed")
)

// StatusError is an answer of GitHub's other than success.
type StatusError struct {
	Status  int
	Message string
}

func (e *StatusError) Error() string {
	return fmt.Sprintf("GitHub answered %d: %s", e.Status, e.Message)
}

// Is matches ErrNotFound, ErrTooLarge and ErrInvalid.
func (e *StatusError) Is(target error) bool {
	switch e.Status {
	case http.StatusNotFound:
		return target == ErrNotFound
	case http.StatusNotAcceptable, http.StatusRequestEntityTooLarge:
		return target == ErrTooLarge
	case http.StatusUnprocessableEntity:
		return target == ErrInvalid
	}
	return false
}

// RateLimitError is a primary or secondary rate limit.
type RateLimitError struct {
	Until time.Time
}

func (e *RateLimitError) Error() string {
	return "GitHub's rate limit holds until " + e.Until.UTC().Format(time.RFC3339)
}

// RetryAt is when the call may be made again.
func (e *RateLimitError) RetryAt() time.Time { return e.Until }

// PermissionError is a call that the installation has not been granted.
type PermissionError struct {
	// Permission is as GitHub names it, such as checks=write; alternatives are separated by semicolons.
	Permission string
}

func (e *PermissionError) Error() string {
	return fmt.Sprintf("the App lacks a permission (%s): grant it in the App's settings and accept it on the installation",
		cmp.Or(e.Permission, "GitHub did not say which"))
}

// unsentError is a failure from before the request could take effect.
type unsentError struct{ error }

func (e unsentError) Unwrap() error { return e.error }

// callError is any failure of a call.
type callError struct{ error }

func (e callError) Unwrap() error { return e.error }

// Failed reports whether err comes from a call to GitHub, whatever went wrong with it.
func Failed(err error) bool { return is[callError](err) }

// Cause words a failure for a check run: it names no address, and stays the same while the trouble does.
func Cause(err error) string {
	if missing, ok := errors.AsType[*PermissionError](err); ok {
		return missing.Error()
	}
	answer, answered := errors.AsType[*StatusError](err)
	switch {
	case !answered:
		return "GitHub gives no usable answer"
	case answer.Status >= http.StatusInternalServerError:
		return "GitHub answers with a server error"
	}
	return answer.Error()
}

// Refused says that GitHub surely stored nothing. After any other failure of a write, look before writing again.
func Refused(err error) bool {
	if status := statusOf(err); status >= 400 && status < 499 && status != http.StatusRequestTimeout {
		return true
	}
	if op, ok := errors.AsType[*net.OpError](err); ok && op.Op == "dial" {
		return true
	}
	return is[unsentError](err) || is[*RateLimitError](err) || is[*PermissionError](err) || errors.Is(err, ErrSuspended)
}

func is[E error](err error) bool {
	_, ok := errors.AsType[E](err)
	return ok
}

func statusOf(err error) int {
	if e, ok := errors.AsType[*StatusError](err); ok {
		return e.Status
	}
	return 0
}

// says reports whether err is an answer of GitHub's that holds the lower-case phrase.
func says(err error, phrase string) bool {
	e, ok := errors.AsType[*StatusError](err)
	return ok && strings.Contains(strings.ToLower(e.Message), phrase)
}

// failure reads an unsuccessful answer and closes it. A rate limit that names no end lasts for backoff.
func failure(resp *http.Response, backoff time.Duration) error {
	defer resp.Body.Close()
	err := &StatusError{Status: resp.StatusCode, Message: explanation(resp)}
	switch {
	case err.Status != http.StatusForbidden && err.Status != http.StatusTooManyRequests:
		return err
	case err.Status == http.StatusTooManyRequests, resp.Header.Get("Retry-After") != "", quotaSpent(resp.Header),
		says(err, "rate limit"), says(err, "abuse"):
		return &RateLimitError{Until: time.Now().Add(limitLasts(resp.Header, backoff))}
	case says(err, "suspended"):
		return ErrSuspended
	case says(err, "not accessible by integration"):
		return &PermissionError{Permission: resp.Header.Get("X-Accepted-Github-Permissions")}
	}
	return err
}

func explanation(resp *http.Response) string {
	// With a neutral status go-github only parses: its own reading of rate limits misses the 429s.
	neutral := &http.Response{StatusCode: http.StatusBadRequest, Body: io.NopCloser(io.LimitReader(resp.Body, 64<<10))}
	parsed, ok := errors.AsType[*gh.ErrorResponse](gh.CheckResponse(neutral))
	if !ok || parsed.Message == "" {
		return http.StatusText(resp.StatusCode)
	}
	parts := []string{parsed.Message}
	for _, e := range parsed.Errors {
		parts = append(parts, strings.Join(strings.Fields(e.Field+" "+e.Code+" "+e.Message), " "))
	}
	return clip(strings.Join(parts, "; "), 1000)
}

func quotaSpent(h http.Header) bool { return h.Get("X-Ratelimit-Remaining") == "0" }

func limitLasts(h http.Header, backoff time.Duration) time.Duration {
	wait := backoff
	if seconds, err := strconv.ParseInt(h.Get("Retry-After"), 10, 32); err == nil {
		wait = time.Duration(seconds) * time.Second
	} else if reset, err := strconv.ParseInt(h.Get("X-Ratelimit-Reset"), 10, 64); err == nil && quotaSpent(h) {
		wait = time.Unix(reset, 0).Sub(serverTime(h))
	}
	return min(max(wait, time.Second), time.Hour)
}

// serverTime is GitHub's clock, by which the times in its answers are to be read.
func serverTime(h http.Header) time.Time {
	if date, err := http.ParseTime(h.Get("Date")); err == nil {
		return date
	}
	return time.Now()
}
