package reviews

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/conclave/conclave/consensus"
	"github.com/conclave/conclave/internal/github"
	"github.com/conclave/conclave/internal/repos"
)

var errUnopposed = errors.New("nobody objects, so no thread is needed")

// ReadObjections reads a pull request's reviews again, and sets whose objections stand.
func (s *Service) ReadObjections(ctx context.Context, repo *repos.Repo, number int) error {
	_, err := s.UpdateOrRead(ctx, repo.ID, number, func(tx *Tx) error {
		// A reading that changes nothing writes this all the same, so that a slower, older one cannot land after it.
		key := Key(tx.ID()) + "/reviews-read"
		read, err := s.Store.Refresh(ctx, key, 0)
		if err != nil {
			return err
		}
		all, err := s.Repos.GitHub(repo).Reviews(ctx, number)
		if err != nil {
			return fmt.Errorf("read the reviews of %s#%d: %w", repo.Name, number, err)
		}
		var objectors []string
		for _, login := range requestingChanges(all) {
			if maintainer, err := s.IsMaintainer(ctx, tx, login); err != nil {
				return err
			} else if maintainer {
				objectors = append(objectors, login)
			}
		}
		if tx.New() && len(objectors) == 0 {
			return errUnopposed
		}
		consensus.Object(tx.Thread, objectors, tx.Now)
		tx.Commit.Expect(key, read.Version)
		return tx.Commit.Save(key, tx.Now)
	})
	if errors.Is(err, errUnopposed) {
		return nil
	}
	return err
}

// requestingChanges lists the people whose last verdict is a request for changes. A review that only comments is none.
func requestingChanges(all []github.Review) []string {
	standing := map[string]bool{}
	// They are listed as they were begun, and one can stay pending for long.
	for _, r := range slices.SortedStableFunc(slices.Values(all), func(a, b github.Review) int { return a.SubmittedAt.Compare(b.SubmittedAt) }) {
		switch {
		case r.Author.Bot || r.Author.Login == "":
		case r.State == "CHANGES_REQUESTED":
			standing[r.Author.Login] = true
		case r.State == "APPROVED" || r.State == "DISMISSED":
			delete(standing, r.Author.Login)
		}
	}
	return slices.Sorted(maps.Keys(standing))
}
