package signin

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"golang.org/x/sync/singleflight"

	"github.com/conclave/conclave/internal/github"
	"github.com/conclave/conclave/internal/roster"
	"github.com/conclave/conclave/internal/store"
	"github.com/conclave/conclave/thread"
)

// Recheck is the longest that a person keeps access which GitHub has taken away.
const Recheck = 3 * time.Minute

const (
	peopleKept = 1024
	askTimeout = time.Minute
)

// Service is safe for concurrent use.
type Service struct {
	store  store.Store
	roster *roster.Service
	github *github.App
	people *lru.Cache[string, *Viewer] // by session
	asking singleflight.Group
}

// New makes a Service.
func New(s store.Store, r *roster.Service, app *github.App) *Service {
	people, _ := lru.New[string, *Viewer](peopleKept) // fails only for a size below 1
	return &Service{store: s, roster: r, github: app, people: people}
}

// Viewer is whom a session belongs to. It is shared, so nobody changes it.
type Viewer struct {
	*roster.Caller
	writes  map[int64]bool
	askedAt time.Time
}

// MayRule reports whether to offer a maintainer's actions on a repository. Each of them asks GitHub again.
func (v *Viewer) MayRule(repoID int64) bool { return v.writes[repoID] || v.Has(thread.RoleAdmin) }

// WithGitHub starts a session for the person whose GitHub token this is.
func (s *Service) WithGitHub(ctx context.Context, token string) (secret string, err error) {
	return s.start(ctx, byGitHub, token)
}

// WithToken starts a session for the admin token, or for a harness's that has the admin or viewer role.
func (s *Service) WithToken(ctx context.Context, token string) (secret string, err error) {
	caller, err := s.roster.Authenticate(ctx, token)
	if thread.CodeOf(err) == thread.Unauthenticated {
		return "", thread.Refuse(thread.Unauthenticated, "that is not the admin token; the server printed it on its first start, unless CONCLAVE_ADMIN_TOKEN sets it")
	}
	if err != nil {
		return "", err
	}
	if err := caller.Require(thread.RoleViewer); err != nil {
		return "", err
	}
	return s.start(ctx, byToken, token)
}

// Link makes a key that WithLink takes in place of the token, for as long as a session lasts.
func (s *Service) Link(ctx context.Context, token string) (key string, err error) {
	return s.start(ctx, byLink, token)
}

// WithLink starts a session from a Link. A session's own secret will not do, or anybody could sign others in as
// themselves.
func (s *Service) WithLink(ctx context.Context, key string) (secret string, err error) {
	how, token, err := s.open(ctx, key)
	if err != nil {
		return "", err
	}
	if how != byLink {
		return "", ErrNoSession
	}
	return s.WithToken(ctx, token)
}

// Viewer says whose session this is. What GitHub said of a person is used until it is maxAge old.
func (s *Service) Viewer(ctx context.Context, secret string, maxAge time.Duration) (*Viewer, error) {
	how, token, err := s.open(ctx, secret)
	switch {
	case err != nil:
		return nil, err
	case how == byLink:
		return nil, ErrNoSession
	case how == byToken:
		caller, err := s.roster.Authenticate(ctx, token)
		if err != nil {
			return nil, err
		}
		return &Viewer{Caller: caller}, nil
	}
	key := keyOf(secret)
	if known, ok := s.people.Get(key); ok && s.store.Now().Sub(known.askedAt) < maxAge {
		return known, nil
	}
	asked, err, _ := s.asking.Do(key, func() (any, error) {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), askTimeout) // other requests wait for it too
		defer cancel()
		return s.ask(ctx, key, token)
	})
	if err != nil {
		return nil, err
	}
	return asked.(*Viewer), nil
}

func (s *Service) ask(ctx context.Context, key, token string) (*Viewer, error) {
	viewer := &Viewer{writes: map[int64]bool{}, askedAt: s.store.Now()}
	person, err := s.github.Person(ctx, token)
	if errors.Is(err, github.ErrSignedOut) {
		s.people.Remove(key)
		return nil, ErrNoSession
	}
	if err != nil {
		return nil, err
	}
	grant := thread.Grant{Roles: []thread.Role{thread.RoleViewer}, RepoIDs: []int64{}}
	for _, repo := range person.Repos {
		grant.Repos, grant.RepoIDs = append(grant.Repos, strings.ToLower(repo.FullName)), append(grant.RepoIDs, repo.ID)
		viewer.writes[repo.ID] = repo.Permissions.Push
	}
	slices.Sort(grant.Repos)
	slices.Sort(grant.RepoIDs)
	grant.RepoIDs = slices.Compact(grant.RepoIDs)
	viewer.Caller = &roster.Caller{Harness: &thread.Harness{Slug: person.Login, Grant: grant}, Person: true}
	s.people.Add(key, viewer)
	return viewer, nil
}
