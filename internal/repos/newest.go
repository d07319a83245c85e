package repos

import (
	"context"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/conclave/conclave/internal/store"
)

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
