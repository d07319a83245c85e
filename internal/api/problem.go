package api

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/conclave/conclave/internal/github"
	"github.com/conclave/conclave/internal/store"
	"github.com/conclave/conclave/internal/wire"
	"github.com/conclave/conclave/thread"
)

// The codes that only HTTP has.
const (
	methodNotAllowed thread.Code = "method_not_allowed"
	requestTimeout   thread.Code = "request_timeout"
	internalError    thread.Code = "internal"
)

const outageRetry = 2 * time.Second

var codesByStatus = map[int][]thread.Code{
	http.StatusUnauthorized:     {thread.Unauthenticated},
	http.StatusForbidden:        {thread.Forbidden, thread.InviteInvalid, thread.ReviewerNotSeparate, thread.NotAuthor},
	http.StatusNotFound:         {thread.NotFound},
	http.StatusMethodNotAllowed: {methodNotAllowed},
	http.StatusRequestTimeout:   {requestTimeout},
	http.StatusConflict: {
		thread.TurnHeld, thread.ConsecutiveTurn, thread.NothingNew, thread.BackingOff, thread.NotOpen, thread.TurnLost,
		thread.AlreadySubmitted, thread.FindingsOpen, thread.HeadMoved, thread.SlugTaken, thread.Halted, thread.Reserved,
		thread.HarnessOffline, thread.IdempotencyKeyReused, thread.NotEnoughReviewers,
	},
	http.StatusRequestEntityTooLarge: {thread.TooLarge},
	http.StatusUnprocessableEntity: {
		thread.Invalid, thread.SlugReserved, thread.VotesMissing, thread.ObjectionNeedsFinding,
		thread.ApprovalContradictsFinding, thread.FixNeedsNewHead, thread.SecretBlocked, thread.PathForbidden,
	},
	http.StatusTooManyRequests:     {thread.RateLimited},
	http.StatusInternalServerError: {internalError},
	http.StatusServiceUnavailable:  {thread.Unavailable},
}

// StatusOf is the HTTP status of a refusal's code.
func StatusOf(code thread.Code) int {
	for status, codes := range codesByStatus {
		if slices.Contains(codes, code) {
			return status
		}
	}
	return http.StatusInternalServerError
}

// Explain is what a caller is told of an error. Only a refusal's own words are passed on.
func Explain(err error) *thread.Refusal {
	if refusal, ok := errors.AsType[*thread.Refusal](err); ok {
		return refusal
	}
	unavailable := func(detail string, wait time.Duration) *thread.Refusal {
		return &thread.Refusal{Code: thread.Unavailable, Detail: detail, RetryAfter: wait}
	}
	if missing, ok := errors.AsType[*github.PermissionError](err); ok {
		return unavailable(missing.Error(), time.Minute)
	}
	if limited, ok := errors.AsType[*github.RateLimitError](err); ok {
		return unavailable(limited.Error()+"; try again then", time.Until(limited.Until))
	}
	switch {
	case errors.Is(err, store.ErrUnavailable):
		return unavailable("the store cannot be reached; try again", outageRetry)
	case errors.Is(err, github.ErrSuspended), errors.Is(err, github.ErrUninstalled):
		return unavailable("the App's installation is suspended or removed; restore it on GitHub", time.Minute)
	case github.Failed(err):
		return unavailable("a call to GitHub failed; try again", outageRetry)
	case errors.Is(err, context.Canceled):
		return unavailable("the request was cut short; try again", outageRetry)
	}
	return &thread.Refusal{Code: internalError, Detail: "the server failed; its log says why"}
}

// problemOf also returns the seconds to wait, or 0 if waiting will not help.
func problemOf(err error) (problem wire.Problem, retryAfter int) {
	refusal := Explain(err)
	status := StatusOf(refusal.Code)
	if refusal.RetryAfter > 0 || refusal.Code == thread.RateLimited || refusal.Code == thread.Unavailable {
		retryAfter = max(1, int((refusal.RetryAfter+time.Second-1)/time.Second))
	}
	return wire.Problem{Title: http.StatusText(status), Status: status, Code: refusal.Code, Detail: refusal.Detail}, retryAfter
}

// WriteProblem answers with an error, as Explain tells it. It does not log.
func WriteProblem(w http.ResponseWriter, err error) {
	problem, retryAfter := problemOf(err)
	if retryAfter > 0 {
		w.Header().Set("Retry-After", strconv.Itoa(retryAfter))
	}
	if problem.Code == thread.Unauthenticated && w.Header().Get("WWW-Authenticate") == "" {
		w.Header().Set("WWW-Authenticate", `Bearer realm="conclave"`)
	}
	body, _ := wire.Encode(&problem) // strings and a number always encode
	write(w, problem.Status, mediaProblem, body)
}

// report logs what Explain keeps from the caller.
func (a *API) report(ctx context.Context, operation string, err error) {
	switch {
	case thread.CodeOf(err) != "", ctx.Err() != nil && errors.Is(err, context.Canceled):
	case Explain(err).Code == thread.Unavailable:
		a.Log.WarnContext(ctx, "a request met an outage", "operation", operation, "error", err)
	default:
		a.Log.ErrorContext(ctx, "a request failed", "operation", operation, "error", err)
	}
}
