package github

import (
	"context"
	"crypto/rsa"
	"errors"
	"fmt"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/bradleyfalzon/ghinstallation/v2"
	"github.com/golang-jwt/jwt/v4"
	gh "github.com/google/go-github/v66/github"
)

// signer widens the two minutes that ghinstallation gives a JWT, to allow for a clock that is off.
type signer struct{ key *rsa.PrivateKey }

func (s signer) Sign(claims jwt.Claims) (string, error) {
	if registered, ok := claims.(*jwt.RegisteredClaims); ok {
		registered.IssuedAt = jwt.NewNumericDate(time.Now().Add(-time.Minute))
		registered.ExpiresAt = jwt.NewNumericDate(time.Now().Add(8 * time.Minute))
	}
	return jwt.NewWithClaims(jwt.SigningMethodRS256, claims).SignedString(s.key)
}

// asApp signs requests with the App's JWT. Each user gets its own, since minting a token writes to it.
func (a *App) asApp(next http.RoundTripper) *ghinstallation.AppsTransport {
	t, _ := ghinstallation.NewAppsTransportWithOptions(next, a.id, ghinstallation.WithSigner(a.signer)) // has its signer
	t.BaseURL = a.hosts.rest.String()
	return t
}

// A tokenSource keeps one installation token fresh.
type tokenSource struct {
	client *client
	scope  gh.InstallationTokenOptions
	minter atomic.Pointer[ghinstallation.Transport]
}

func newTokenSource(c *client, scope gh.InstallationTokenOptions) *tokenSource {
	s := &tokenSource{client: c, scope: scope}
	s.discard(nil)
	return s
}

// discard forgets the token of stale, unless another caller has already.
func (s *tokenSource) discard(stale *ghinstallation.Transport) {
	fresh := ghinstallation.NewFromAppsTransport(s.client.app.asApp(roundTripper(s.mint)), s.client.installation)
	fresh.InstallationTokenOptions = &s.scope
	s.minter.CompareAndSwap(stale, fresh)
}

// mint sends the request for a token. It reads a refusal itself, as ghinstallation would leave the body open.
func (s *tokenSource) mint(req *http.Request) (*http.Response, error) {
	if err := s.client.limits.check(req.Context()); err != nil {
		return nil, err
	}
	resp, err := s.client.exchange(req)
	if err != nil {
		return nil, err
	}
	if resp.StatusCode/100 == 2 {
		if s == s.client.tokens { // not one that is narrowed for a fetch
			err = s.client.grant.read(resp)
		}
		return resp, err
	}
	if err = s.client.failure(req.Context(), resp); errors.Is(err, ErrNotFound) {
		err = ErrUninstalled
	}
	return nil, err
}

// send authorizes req and sends it; after a 401, once more with a new token if its body can be read again.
func (s *tokenSource) send(req *http.Request, authorize func(*http.Request, string), next roundTripper) (*http.Response, error) {
	for retried := false; ; retried = true {
		minter := s.minter.Load()
		token, err := minter.Token(req.Context())
		if err != nil {
			return nil, unsentError{s.explain(err)}
		}
		attempt := req.Clone(req.Context())
		authorize(attempt, token)
		if retried && req.GetBody != nil {
			if attempt.Body, err = req.GetBody(); err != nil {
				return nil, unsentError{err}
			}
		}
		resp, err := next(attempt)
		if err != nil || resp.StatusCode != http.StatusUnauthorized {
			return resp, err
		}
		s.discard(minter)
		if retried || (req.Body != nil && req.Body != http.NoBody && req.GetBody == nil) {
			return resp, nil
		}
		_ = resp.Body.Close()
	}
}

func (s *tokenSource) explain(err error) error {
	if wrapped, ok := errors.AsType[*ghinstallation.HTTPError](err); ok && wrapped.RootCause != nil {
		err = wrapped.RootCause
	}
	return fmt.Errorf("getting a token for installation %d: %w", s.client.installation, err)
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(req *http.Request) (*http.Response, error) { return f(req) }

// detached lets a short bookkeeping call finish although the request that led to it has ended.
func detached(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
}
