package repos

import (
	"context"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/conclave/conclave/internal/store"
)

const (
	rangeCost      = 8 // reading one more index takes about as long as this many more members
	parallelRanges = 16
)

// Newest merges indexes that each exist for all repositories, under id 0, and for each one. It returns the highest
// members below the cursor that lie in the scope; repoOf reads a member's repository.
func (s *Service) Newest(ctx context.Context, scope Scope, indexes []func(repoID int64) string, repoOf func(member string) int64, cursor string, limit int) ([]string, error) {
	if scope.All {
		return s.merge(ctx, indexes, []int64{0}, cursor, limit)
	}
	// A scope with much of the server most likely fills the page from the first members of the shared indexes.
	if affordable := rangeCost * len(scope.IDs); affordable > 2*limit {
		known, err := s.store.Count(ctx, presentIndex)
		if err != nil {
			return nil, err
		}
		if reach := 2 * limit * max(known/len(scope.IDs), 1); reach < affordable {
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

// merge first reads a little over a repository's share of the page from each index, and then more of those that may have it.
func (s *Service) merge(ctx context.Context, indexes []func(int64) string, ids []int64, cursor string, limit int) ([]string, error) {
	var ranges []store.Range
	share := min(limit, limit/len(ids)+2)
	for _, id := range ids {
		for _, index := range indexes {
			ranges = append(ranges, store.Range{Index: index(id), Before: cursor, Reverse: true, Limit: share})
		}
	}
	parts, err := s.readAll(ctx, ranges)
	page := highest(limit, parts)
	if err != nil || share == limit {
		return page, err
	}
	var more []store.Range
	for i, part := range parts {
		if len(part) == share && (len(page) < limit || part[share-1] > page[limit-1]) {
			more = append(more, store.Range{Index: ranges[i].Index, Before: part[share-1], Reverse: true, Limit: limit - share})
		}
	}
	parts, err = s.readAll(ctx, more)
	return highest(limit, append(parts, page)), err
}

func (s *Service) readAll(ctx context.Context, ranges []store.Range) ([][]string, error) {
	parts := make([][]string, len(ranges))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelRanges)
	for i, r := range ranges {
		group.Go(func() (err error) {
			parts[i], err = s.store.Range(ctx, r)
			return err
		})
	}
	return parts, group.Wait()
}

func highest(limit int, parts [][]string) []string {
	members := slices.Concat(parts...)
	slices.SortFunc(members, func(a, b string) int { return strings.Compare(b, a) })
	members = slices.Compact(members) // one that moved between two reads is in both
	return members[:min(len(members), limit)]
}
