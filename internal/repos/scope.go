package repos

import (
	"context"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/conclave/conclave/internal/store"
	"github.com/conclave/conclave/thread"
)

// Scope is the repositories that a list is drawn from.
type Scope struct {
	All bool
	IDs []int64 // sorted
}

// Empty reports whether it has no repository.
func (sc Scope) Empty() bool { return !sc.All && len(sc.IDs) == 0 }

// Has reports whether it has that repository.
func (sc Scope) Has(id int64) bool {
	_, found := slices.BinarySearch(sc.IDs, id)
	return sc.All || found
}

// Scope is the known repositories that a grant covers; given a name, only that one.
func (s *Service) Scope(ctx context.Context, grant *thread.Grant, name string) (Scope, error) {
	if name != "" {
		r, err := s.Known(ctx, name)
		if err != nil || r == nil || !grant.Reads(r.ID, r.Name) {
			return Scope{}, err
		}
		return Scope{IDs: []int64{r.ID}}, nil
	}
	if grant.CoversAll() {
		return Scope{All: true}, nil
	}
	if grant.RepoIDs != nil {
		return Scope{IDs: grant.RepoIDs}, nil
	}
	var scope Scope
	for listed, err := range s.list(ctx, store.Prefixed(presentIndex, commonPrefix(grant.Repos))) {
		if err != nil {
			return Scope{}, err
		}
		if grant.Covers(listed.Name) {
			scope.IDs = append(scope.IDs, listed.ID)
		}
	}
	slices.Sort(scope.IDs)
	return scope, nil
}

// commonPrefix is what every name that the globs match starts with.
func commonPrefix(globs []string) string {
	if len(globs) == 0 {
		return ""
	}
	prefix, _, _ := strings.Cut(globs[0], "*")
	for _, glob := range globs[1:] {
		for !strings.HasPrefix(glob, prefix) {
			prefix = prefix[:len(prefix)-1]
		}
	}
	return prefix
}

// A scope of many repositories most likely fills a page from the first members of the shared index. Past a few pages
// of those, reading each repository's own index is the shorter way.
const (
	fewRepos       = 4
	sharedPages    = 8
	parallelRanges = 16
)

// Newest merges indexes that each exist for all repositories, under id 0, and for each one. It returns the highest
// members below the cursor that lie in the scope; repoOf reads a member's repository.
func (s *Service) Newest(ctx context.Context, scope Scope, indexes []func(repoID int64) string, repoOf func(member string) int64, cursor string, limit int) ([]string, error) {
	if scope.All {
		return s.merge(ctx, indexes, []int64{0}, cursor, limit)
	}
	if len(scope.IDs) > fewRepos {
		for _, reach := range []int{limit, limit * sharedPages} {
			members, err := s.merge(ctx, indexes, []int64{0}, cursor, reach)
			complete := len(members) < reach
			members = slices.DeleteFunc(members, func(member string) bool { return !scope.Has(repoOf(member)) })
			if err != nil || complete || len(members) >= limit {
				return members[:min(len(members), limit)], err
			}
		}
	}
	return s.merge(ctx, indexes, scope.IDs, cursor, limit)
}

func (s *Service) merge(ctx context.Context, indexes []func(int64) string, ids []int64, cursor string, limit int) ([]string, error) {
	parts := make([][]string, len(indexes)*len(ids))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelRanges)
	for i := range parts {
		group.Go(func() (err error) {
			index := indexes[i%len(indexes)](ids[i/len(indexes)])
			parts[i], err = s.store.Range(ctx, store.Range{Index: index, Before: cursor, Reverse: true, Limit: limit})
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	members := slices.Concat(parts...)
	slices.SortFunc(members, func(a, b string) int { return strings.Compare(b, a) })
	members = slices.Compact(members) // one that moved between two reads is in both
	return members[:min(len(members), limit)], nil
}
