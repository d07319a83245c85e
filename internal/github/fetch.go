package github

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"path"

	gh "github.com/google/go-github/v66/github"
)

// GitFetch returns the repository's git address and a transport for a reverse proxy to it.
//
// The transport takes the two requests of a fetch under that address (GET info/refs?service=git-upload-pack and POST
// git-upload-pack) and no other. It adds a token that can only read this repository. Only git's own headers pass in
// either direction, and any answer but 200 becomes an error, so the token cannot reach the proxy's caller.
func (r Repo) GitFetch() (*url.URL, http.RoundTripper) {
	target := &url.URL{Scheme: r.app.hosts.rest.Scheme, Host: r.app.hosts.rest.Host, Path: "/" + r.name + ".git"}
	if r.app.hosts.dotCom {
		target.Host = "github.com"
	}
	return target, fetcher{repo: r, target: *target}
}

type fetcher struct {
	repo   Repo
	target url.URL
}

func (f fetcher) RoundTrip(req *http.Request) (*http.Response, error) {
	resp, err := f.fetch(req)
	if err != nil {
		if req.Body != nil {
			_ = req.Body.Close()
		}
		return nil, callError{fmt.Errorf("fetching %s: %w", f.repo.name, err)}
	}
	return resp, nil
}

func (f fetcher) fetch(req *http.Request) (*http.Response, error) {
	if !f.allows(req) {
		return nil, unsentError{errors.New("only a git fetch of this repository is allowed")}
	}
	out := req.Clone(req.Context())
	out.Host = ""
	out.Header = only(req.Header, "Accept", "Accept-Encoding", "Content-Type", "Content-Encoding", "Git-Protocol", "User-Agent")
	resp, err := f.repo.fetchToken().send(out, func(req *http.Request, token string) {
		req.SetBasicAuth("x-access-token", token)
	}, f.repo.app.transport.RoundTrip)
	if err != nil {
		return nil, err
	}
	if resp.StatusCode != http.StatusOK {
		_ = resp.Body.Close()
		return nil, &StatusError{Status: resp.StatusCode, Message: http.StatusText(resp.StatusCode)}
	}
	resp.Header = only(resp.Header, "Content-Type", "Content-Encoding", "Content-Length", "Cache-Control")
	resp.Request = req
	return resp, nil
}

func (f fetcher) allows(req *http.Request) bool {
	if req.URL.Scheme != f.target.Scheme || req.URL.Host != f.target.Host {
		return false
	}
	switch req.URL.Path {
	case f.target.Path + "/info/refs":
		return req.Method == http.MethodGet && req.URL.RawQuery == "service=git-upload-pack"
	case f.target.Path + "/git-upload-pack":
		return req.Method == http.MethodPost && req.URL.RawQuery == ""
	}
	return false
}

func only(h http.Header, names ...string) http.Header {
	kept := make(http.Header, len(names))
	for _, name := range names {
		if values, ok := h[name]; ok {
			kept[name] = values
		}
	}
	return kept
}

func (r Repo) fetchToken() *tokenSource {
	if tokens, ok := r.app.fetchTokens.Get(r); ok {
		return tokens
	}
	scope := gh.InstallationTokenOptions{Permissions: &gh.InstallationPermissions{Contents: new("read")}}
	if r.id != 0 {
		scope.RepositoryIDs = []int64{r.id}
	} else {
		scope.Repositories = []string{path.Base(r.name)}
	}
	tokens := newTokenSource(r.client(), scope)
	r.app.fetchTokens.Add(r, tokens)
	return tokens
}
