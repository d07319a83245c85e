// Package repos keeps what the server knows of each repository: its present name and installation, and its policy.
//
// A repository is known by its id. News that contradicts the record may be old, so GitHub is asked which is right.
// Every change that threads depend on leaves a job for them.
package repos

import (
	"context"
	"fmt"
	"strconv"

	lru "github.com/hashicorp/golang-lru/v2"
	"golang.org/x/sync/singleflight"

	"github.com/conclave/conclave/internal/github"
	"github.com/conclave/conclave/internal/store"
)

const cacheSize = 4096

// Facts is what GitHub says of a repository.
type Facts struct {
	ID            int64  `json:"id"`
	Name          string `json:"name"`
	Installation  int64  `json:"installation"`
	DefaultBranch string `json:"default_branch"`
	Private       bool   `json:"private,omitempty"`
	Gone          bool   `json:"gone,omitempty"` // archived, deleted, or out of the App's reach
}

// FactsOf is a repository that an installation covers.
func FactsOf(installation int64, info github.RepoInfo) Facts {
	return Facts{info.ID, info.FullName, installation, info.DefaultBranch, info.Private, info.Archived}
}

// Repo is a repository's record at one version. It is shared, so nobody changes it.
type Repo struct {
	Facts `json:"facts"`
	File  policyFile `json:"file"`

	version store.Version
	policy  *Policy
}

func key(id int64) string { return "repo/" + strconv.FormatInt(id, 10) }

// Guard lets c through only while the record is still this one.
func (r *Repo) Guard(c *store.Commit) { c.Expect(key(r.ID), r.version) }

// Service is safe for concurrent use.
type Service struct {
	store    store.Store
	github   *github.App
	defaults Defaults
	cache    *lru.Cache[int64, *Repo]
	reads    singleflight.Group
}

// New makes a Service.
func New(s store.Store, app *github.App, defaults Defaults) *Service {
	cache, _ := lru.New[int64, *Repo](cacheSize) // fails only for a size below 1
	return &Service{store: s, github: app, defaults: defaults, cache: cache}
}

// GitHub is the client for a repository.
func (s *Service) GitHub(r *Repo) github.Repo { return s.github.Repo(r.Installation, r.ID, r.Name) }

// Get reads a repository's record; nil if there is none.
func (s *Service) Get(ctx context.Context, id int64) (*Repo, error) {
	known, ok := s.cache.Get(id)
	if !ok {
		known = &Repo{}
	}
	record, err := s.store.Refresh(ctx, key(id), known.version)
	switch {
	case err != nil:
		return nil, fmt.Errorf("read repository %d: %w", id, err)
	case record.Version == 0:
		return nil, nil
	case record.Version == known.version:
		return known, nil
	}
	r := &Repo{version: record.Version}
	if err := store.Decode(record.Value, r); err != nil {
		return nil, fmt.Errorf("read repository %d: %w", id, err)
	}
	r.policy = s.defaults.under(r.File)
	s.cache.Add(id, r)
	return r, nil
}
