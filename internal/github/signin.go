package github

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"golang.org/x/oauth2"
	"golang.org/x/sync/errgroup"
)

const parallelPages = 8

// ErrSignedOut is a person's code or token that GitHub does not take, or no longer does.
var ErrSignedOut = errors.New("GitHub has not accepted the sign-in")

// SignIn is the App's way of asking GitHub who somebody is.
type SignIn struct {
	app    *App
	config oauth2.Config
}

// SignIn calls nobody. callback must be one of the App's callback URLs.
func (a *App) SignIn(clientID, clientSecret, callback string) *SignIn {
	return &SignIn{app: a, config: oauth2.Config{
		ClientID: clientID, ClientSecret: clientSecret, RedirectURL: callback,
		Endpoint: oauth2.Endpoint{
			AuthURL: a.hosts.web + "/login/oauth/authorize", TokenURL: a.hosts.web + "/login/oauth/access_token",
			AuthStyle: oauth2.AuthStyleInParams,
		},
	}}
}

// URL is where a browser goes to sign in. The verifier is PKCE's, and is kept for Exchange.
func (s *SignIn) URL(state, verifier string) string {
	return s.config.AuthCodeURL(state, oauth2.S256ChallengeOption(verifier))
}

// Exchange turns the code that the browser came back with into the person's token.
func (s *SignIn) Exchange(ctx context.Context, code, verifier string) (string, error) {
	ctx = context.WithValue(ctx, oauth2.HTTPClient, &http.Client{
		Transport: s.app.transport, Timeout: callTimeout,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	})
	token, err := s.config.Exchange(ctx, code, oauth2.VerifierOption(verifier))
	if refused, ok := errors.AsType[*oauth2.RetrieveError](err); ok && refused.ErrorCode != "" {
		return "", fmt.Errorf("%w (%s)", ErrSignedOut, refused.ErrorCode)
	}
	if err != nil {
		return "", callError{fmt.Errorf("exchanging a sign-in's code: %w", err)}
	}
	return token.AccessToken, nil
}

// Person is somebody who has signed in, with those of the App's repositories that they have access to.
type Person struct {
	Login string
	Repos []PersonalRepo
}

// PersonalRepo is a repository as one person sees it.
type PersonalRepo struct {
	ID          int64  `json:"id"`
	FullName    string `json:"full_name"`
	Permissions struct {
		Push bool `json:"push"`
	} `json:"permissions"`
}

// Person reads whose token this is, at the cost of that person's quota. Nothing is remembered.
func (a *App) Person(ctx context.Context, token string) (Person, error) {
	person, err := a.personal(token).person(ctx)
	if status, ok := errors.AsType[*StatusError](err); ok && status.Status == http.StatusUnauthorized {
		return Person{}, ErrSignedOut
	}
	return person, err
}

// personal has limits of its own, so that a person's spent quota pauses nobody else.
func (a *App) personal(token string) *client {
	alone := &App{hosts: a.hosts, observe: a.observe, log: a.log, transport: a.transport, requests: a.requests}
	c := &client{app: alone, limits: &limits{app: alone}}
	c.http.CheckRedirect = c.checkRedirect
	c.http.Transport = roundTripper(func(req *http.Request) (*http.Response, error) {
		req = req.Clone(req.Context())
		bearer(req, token)
		return c.exchange(req)
	})
	return c
}

type personalPage struct {
	Total         int                `json:"total_count"`
	Installations []installationJSON `json:"installations"`
	Repositories  []PersonalRepo     `json:"repositories"`
}

func (c *client) person(ctx context.Context) (Person, error) {
	var user userJSON
	if _, err := c.do(ctx, request{method: http.MethodGet, path: "user"}, into(&user)); err != nil {
		return Person{}, err
	}
	accounts, err := c.personalList(ctx, "user/installations")
	if err != nil {
		return Person{}, err
	}
	person := Person{Login: user.Login}
	for _, in := range accounts.Installations {
		if in.SuspendedAt != nil {
			continue
		}
		listed, err := c.personalList(ctx, fmt.Sprintf("user/installations/%d/repositories", in.ID))
		if status, ok := errors.AsType[*StatusError](err); ok && slices.Contains([]int{http.StatusForbidden, http.StatusNotFound}, status.Status) {
			continue // one organisation's rules, such as single sign-on, do not hide the others
		}
		if err != nil {
			return Person{}, err
		}
		person.Repos = append(person.Repos, listed.Repositories...)
	}
	return person, nil
}

// personalList reads the pages after the first side by side, since somebody is waiting and may have thousands of
// repositories.
func (c *client) personalList(ctx context.Context, path string) (all personalPage, err error) {
	read := func(ctx context.Context, number int, page *personalPage) error {
		_, err := c.do(ctx, request{method: http.MethodGet, path: fmt.Sprintf("%s&page=%d", firstPage(path), number)}, into(page))
		return err
	}
	if err := read(ctx, 1, &all); err != nil {
		return all, err
	}
	rest := make([]personalPage, min(max(all.Total-1, 0)/pageSize, maxPages))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelPages)
	for i := range rest {
		group.Go(func() error { return read(ctx, i+2, &rest[i]) })
	}
	err = group.Wait()
	for _, page := range rest {
		all.Installations, all.Repositories = append(all.Installations, page.Installations...), append(all.Repositories, page.Repositories...)
	}
	return all, err
}
