package reviews

import (
	"context"
	"errors"
	"fmt"

	"github.com/conclave/conclave/internal/github"
	"github.com/conclave/conclave/internal/roster"
	"github.com/conclave/conclave/thread"
)

// Every reviewer of a round asks for the same diff, so the usual ones are kept.
const (
	cachedDiffs   = 128
	maxCachedDiff = 512 << 10
)

// Diff is the whole diff of one of the caller's live turns.
func (s *Service) Diff(ctx context.Context, caller *roster.Caller, turnID string) ([]byte, error) {
	held, err := s.Turns.Held(ctx, caller, turnID)
	if err != nil {
		return nil, err
	}
	if held.BaseSHA == "" {
		return nil, thread.Refuse(thread.NotFound, "a %s turn has no diff; fetch its commit from the turn's repo.git", held.Kind)
	}
	key := Commit(held.RepoID, held.BaseSHA+held.HeadSHA)
	if diff, ok := s.diffs.Get(key); ok {
		return diff, nil
	}
	diff, err := s.GitHub.Repo(held.Installation, held.RepoID, held.Repo).Diff(ctx, held.BaseSHA, held.HeadSHA)
	if errors.Is(err, github.ErrTooLarge) {
		return nil, thread.Refuse(thread.TooLarge, "GitHub will not give this diff whole; fetch both commits from the turn's repo.git and compare them with git")
	}
	if err != nil {
		return nil, fmt.Errorf("read the diff of turn %s: %w", turnID, err)
	}
	if len(diff) <= maxCachedDiff {
		s.diffs.Add(key, diff)
	}
	return diff, nil
}
