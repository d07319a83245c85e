package repos

import (
	"context"
	"fmt"
	"iter"
	"strconv"
	"strings"

	"github.com/conclave/conclave/internal/store"
	"github.com/conclave/conclave/thread"
)

const (
	// nameIndex has "name id" for every name that a repository has had, in lower case; presentIndex for its present one.
	nameIndex      = "repo-names"
	presentIndex   = "repos"
	installedIndex = "installed/"
)

func nameMember(name string, id int64) string {
	return strings.ToLower(name) + " " + strconv.FormatInt(id, 10)
}

func (r *Repo) present() []store.Entry {
	if r.Name == "" {
		return nil
	}
	entries := []store.Entry{{Index: presentIndex, Member: nameMember(r.Name, r.ID)}}
	if !r.Gone {
		entries = append(entries, store.Entry{Index: installedIndex + Group(r.Installation), Member: nameMember(r.Name, r.ID)})
	}
	return entries
}

// Listed is a repository's id and its name in lower case.
type Listed struct {
	ID   int64
	Name string
}

func (s *Service) list(ctx context.Context, r store.Range) iter.Seq2[Listed, error] {
	return func(yield func(Listed, error) bool) {
		for member, err := range store.Members(ctx, s.store, r) {
			if err != nil {
				yield(Listed{}, fmt.Errorf("list repositories: %w", err))
				return
			}
			name, digits, _ := strings.Cut(member, " ")
			id, err := strconv.ParseInt(digits, 10, 64)
			if !yield(Listed{id, name}, err) {
				return
			}
		}
	}
}

// All lists every repository that has a record, by name.
func (s *Service) All(ctx context.Context) iter.Seq2[Listed, error] {
	return s.list(ctx, store.Range{Index: presentIndex})
}

// Installed lists the repositories that an installation is recorded to cover.
func (s *Service) Installed(ctx context.Context, installation int64) iter.Seq2[Listed, error] {
	return s.list(ctx, store.Range{Index: installedIndex + Group(installation)})
}

// Known finds a record by name, without asking GitHub; nil if there is none. Of the repositories that have had the
// name, it prefers one that has it now, and then one that is not gone.
func (s *Service) Known(ctx context.Context, name string) (*Repo, error) {
	var best *Repo
	for listed, err := range s.list(ctx, store.Prefixed(nameIndex, strings.ToLower(name)+" ")) {
		if err != nil {
			return nil, err
		}
		r, err := s.Get(ctx, listed.ID)
		if err != nil {
			return nil, err
		}
		if best == nil || r != nil && strings.EqualFold(r.Name, name) && (best.Gone || !strings.EqualFold(best.Name, name)) {
			best = r
		}
	}
	return best, nil
}

// Find is the repository that has a name now, for a caller with a scope. It asks GitHub unless the record is sure.
func (s *Service) Find(ctx context.Context, scope *thread.Grant, name string) (*Repo, error) {
	r, err := s.Known(ctx, name)
	if err != nil {
		return nil, err
	}
	if !scope.Covers(name) && (r == nil || !scope.Covers(r.Name)) {
		return nil, errNotInstalled(name)
	}
	if r == nil || r.Gone || !strings.EqualFold(r.Name, name) {
		facts, found, err := s.ask(ctx, 0, name)
		if err != nil {
			return nil, err
		}
		if !found {
			return nil, errNotInstalled(name)
		}
		if r, err = s.Seen(ctx, facts); err != nil {
			return nil, err
		}
	}
	if !scope.Covers(r.Name) {
		return nil, errNotInstalled(name)
	}
	return r, nil
}

// errNotInstalled is also the answer for a repository outside the caller's scope.
func errNotInstalled(name string) error {
	return thread.Refuse(thread.NotFound, "%s is not in your scope, or the App is not installed on it; check both", name)
}
