package turns

import (
	"context"
	"strings"

	"github.com/conclave/conclave/internal/roster"
	"github.com/conclave/conclave/internal/wire"
	"github.com/conclave/conclave/thread"
)

// Offered lists, oldest first, the reviews that the caller could claim in the repositories for which in holds. Each
// is "stamp_subject", and serves as the cursor for those after it.
func (s *Service) Offered(ctx context.Context, caller *roster.Caller, in func(repoID int64) bool, cursor string, limit int) ([]string, error) {
	if !caller.Joined {
		return nil, nil
	}
	snapshot, err := s.roster.Current(ctx)
	if err != nil {
		return nil, err
	}
	if err := s.store.Sync(ctx); err != nil {
		return nil, err
	}
	var k seeker
	k.aim(caller.Harness, &wire.NextRequest{Kinds: []thread.Kind{thread.KindReview}}, snapshot, s.store.Now())
	var places []string
	for _, o := range s.board.after(cursor, limit, func(a *thread.Audience) bool { return in(a.RepoID) && k.wants(a) }) {
		place, _, _ := strings.Cut(o.member, " ")
		places = append(places, place)
	}
	return places, nil
}
