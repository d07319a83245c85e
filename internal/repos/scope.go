package repos

import (
	"context"
	"slices"
	"strings"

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
