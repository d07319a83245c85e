// Package repos keeps what the server knows of each repository: its present name and installation, and its policy.
//
// A repository is known by its id. News that contradicts the record may be old, so GitHub is asked which is right.
// Every change that threads depend on leaves a job for them.
package repos

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"golang.org/x/sync/singleflight"

	"github.com/conclave/conclave/internal/github"
	"github.com/conclave/conclave/internal/jobs"
	"github.com/conclave/conclave/internal/store"
	"github.com/conclave/conclave/thread"
)

const (
	// nameIndex has "name id" for every name that a repository has had, in lower case; presentIndex for its present one.
	nameIndex      = "repo-names"
	presentIndex   = "repos"
	installedIndex = "installed/"
	cacheSize      = 4096
)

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
	Facts      `json:"facts"`
	KnownSince time.Time  `json:"known_since"`
	File       policyFile `json:"file"`

	version store.Version
	policy  *Policy
}

func key(id int64) string { return "repo/" + strconv.FormatInt(id, 10) }

// The jobs that a change leaves in jobs.Refresh, each followed by the repository's id.
const (
	ThreadsJob = "threads/" // its threads must look again
	PolicyJob  = "policy/"  // its policy file must be read
)

// Group is the job group of an installation's work, so that no installation delays another.
func Group(installation int64) string { return strconv.FormatInt(installation, 10) }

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

// Seen takes in a delivery's account of a repository, and returns the record.
func (s *Service) Seen(ctx context.Context, facts Facts) (*Repo, error) {
	return s.change(ctx, facts.ID, func(r *Repo) (err error) {
		switch {
		case r.version == 0:
			r.Facts = facts
		case r.Facts != facts:
			err = s.verify(ctx, r, facts.Name)
		}
		return err
	})
}

// Verify asks GitHub where a repository that the server knows now is, trying a likely name before the recorded one.
func (s *Service) Verify(ctx context.Context, id int64, likely string) (*Repo, error) {
	return s.change(ctx, id, func(r *Repo) error {
		if r.version == 0 {
			return ErrUnknown
		}
		return s.verify(ctx, r, likely)
	})
}

// ErrUnknown is a repository that the server has no record of.
var ErrUnknown = errors.New("the repository is not known")

func (s *Service) verify(ctx context.Context, r *Repo, likely string) error {
	for _, name := range slices.Compact([]string{likely, r.Name}) {
		if facts, found, err := s.ask(ctx, r.ID, name); err != nil || found {
			if found {
				r.Facts = facts
			}
			return err
		}
	}
	r.Gone = true
	return nil
}

// ask reads a repository from GitHub by name; id is 0 if any that has the name will do.
func (s *Service) ask(ctx context.Context, id int64, name string) (facts Facts, found bool, err error) {
	installation, err := s.github.InstallationFor(ctx, name)
	if errors.Is(err, github.ErrNotFound) || err == nil && installation.Suspended {
		return facts, false, nil
	}
	if err != nil {
		return facts, false, err
	}
	info, err := s.github.Repo(installation.ID, id, name).Info(ctx)
	if errors.Is(err, github.ErrNotFound) || LostAccess(err) {
		return facts, false, nil
	}
	return FactsOf(installation.ID, info), err == nil, err
}

// LostAccess reports whether a call failed because its installation is suspended or removed.
func LostAccess(err error) bool {
	return errors.Is(err, github.ErrSuspended) || errors.Is(err, github.ErrUninstalled)
}

// change commits what edit does to a copy of the record, and returns the result.
func (s *Service) change(ctx context.Context, id int64, edit func(*Repo) error) (*Repo, error) {
	var result *Repo
	err := store.Retry(ctx, func() error {
		old, err := s.Get(ctx, id)
		if err != nil {
			return err
		}
		now := s.store.Now()
		if old == nil {
			old = &Repo{Facts: Facts{ID: id}, KnownSince: now}
		}
		next := *old
		if err := edit(&next); err != nil || next == *old {
			result = old
			return err
		}
		if old.version != 0 && (next.DefaultBranch != old.DefaultBranch || old.Gone && !next.Gone) {
			next.File.Current = false
		}
		c := &store.Commit{}
		old.Guard(c)
		c.Reindex(old.present(), next.present())
		c.Add(store.Entry{Index: nameIndex, Member: nameMember(next.Name, id)})
		for _, job := range next.jobsSince(old) {
			c.Add(jobs.Mark(jobs.Refresh, Group(next.Installation), job+strconv.FormatInt(id, 10), now))
		}
		if old.version != 0 && next.Facts != old.Facts {
			c.Add(jobs.Mark(jobs.Hunts, "", jobs.Everything, now))
		}
		if err := c.Save(key(id), &next); err != nil {
			return err
		}
		next.version, next.policy = c.ID(), s.defaults.under(next.File)
		result = &next
		return s.store.Commit(ctx, c)
	})
	if err != nil {
		return nil, fmt.Errorf("update repository %d: %w", id, err)
	}
	return result, nil
}

func (r *Repo) jobsSince(old *Repo) []string {
	var due []string
	if old.version != 0 && (r.Facts != old.Facts || r.File.Content != old.File.Content || r.File.Problem != old.File.Problem) {
		due = append(due, ThreadsJob)
	}
	if old.File.Current && !r.File.Current {
		due = append(due, PolicyJob)
	}
	return due
}

// errNotInstalled is also the answer for a repository outside the caller's scope.
func errNotInstalled(name string) error {
	return thread.Refuse(thread.NotFound, "%s is not in your scope, or the App is not installed on it; check both", name)
}
