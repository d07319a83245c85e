package api

import (
	"bytes"
	"context"
	"io"
	"log/slog"
	"net/http"
	"net/http/httputil"
	"time"

	"github.com/conclave/conclave/internal/wire"
	"github.com/conclave/conclave/thread"
)

const (
	fetchQuery = "service=git-upload-pack"
	// turnCheck is how soon a fetch is cut off once its turn has ended.
	turnCheck = 5 * time.Second
)

var errFetchOnly = thread.Refuse(thread.Forbidden, "a turn's repository can only be fetched, with git's smart HTTP protocol")

func (a *API) gitOperations() []*operation {
	return []*operation{
		defineStream(spec{
			name: "git_refs", method: http.MethodGet, path: "/v1/turns/{id}/repo.git/info/refs", access: gitAuth,
			summary: "Begin a git fetch of your turn's repository, with ?" + fetchQuery + ". Give git the address up to repo.git.",
		}, "application/x-git-upload-pack-advertisement", a.gitProxy("info/refs", fetchQuery)),

		defineStream(spec{
			name: "git_fetch", method: http.MethodPost, path: "/v1/turns/{id}/repo.git/git-upload-pack", access: gitAuth,
			summary: "Go on with a git fetch of your turn's repository.",
		}, "application/x-git-upload-pack-result", a.gitProxy("git-upload-pack", "")),
	}
}

// gitProxy streams one of the two requests of a fetch to GitHub and back.
func (a *API) gitProxy(endpoint, query string) func(http.ResponseWriter, *http.Request, call) error {
	return func(w http.ResponseWriter, r *http.Request, c call) error {
		held, err := a.Turns.Held(r.Context(), c.caller, c.id())
		if err != nil {
			return err
		}
		if r.URL.RawQuery != query {
			return errFetchOnly
		}
		// Only the answer is large. Read first, a request can be sent again when GitHub wants a fresh token.
		body, err := readBody(w, r, wire.MaxFixBytes)
		if err != nil {
			return err
		}
		ctx, stop := a.whileHeld(r.Context(), w, c, held.Deadline)
		defer stop()

		var failed error
		target, transport := a.GitHub.Repo(held.Installation, held.RepoID, held.Repo).GitFetch()
		proxy := httputil.ReverseProxy{
			Rewrite: func(p *httputil.ProxyRequest) {
				p.Out.URL = target.JoinPath(endpoint)
				p.Out.URL.RawQuery = query
				setBody(p.Out, body)
			},
			Transport:     transport,
			FlushInterval: -1,
			ErrorHandler:  func(_ http.ResponseWriter, _ *http.Request, err error) { failed = err },
			ErrorLog:      slog.NewLogLogger(a.Log.Handler(), slog.LevelWarn),
		}
		proxy.ServeHTTP(w, r.WithContext(ctx))
		if cause := context.Cause(ctx); failed != nil && cause != nil {
			return cause
		}
		return failed
	}
}

// whileHeld returns a context that ends with the caller's turn. No write to w outlasts the turn's budget.
func (a *API) whileHeld(ctx context.Context, w http.ResponseWriter, c call, deadline time.Time) (_ context.Context, stop func()) {
	_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(deadline.Sub(a.Store.Now()) + turnCheck))
	ctx, cancel := context.WithCancelCause(ctx)
	done := make(chan struct{})
	go func() {
		defer close(done)
		for ctx.Err() == nil {
			select {
			case <-ctx.Done():
			case <-time.After(turnCheck):
				if _, err := a.Turns.Held(ctx, c.caller, c.id()); thread.CodeOf(err) != "" { // an outage ends no turn
					cancel(err)
				}
			}
		}
	}()
	return ctx, func() {
		cancel(nil)
		<-done
	}
}

func setBody(r *http.Request, body []byte) {
	r.Body, r.ContentLength, r.TransferEncoding = nil, int64(len(body)), nil
	if len(body) > 0 {
		r.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(body)), nil }
		r.Body, _ = r.GetBody()
	}
}
