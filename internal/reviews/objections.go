package reviews

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/conclave/conclave/consensus"
	"github.com/conclave/conclave/internal/github"
	"github.com/conclave/conclave/internal/repos"
	"github.com/conclave/conclave/internal/store"
	"github.com/conclave/conclave/thread"
)

var errUnopposed = errors.New("nobody objects, so no thread is needed")

// ReadObjections reads a pull request's reviews again, and sets whose objections stand.
func (s *Service) ReadObjections(ctx context.Context, repo *repos.Repo, number int) error {
	_, err := s.UpdateOrRead(ctx, repo.ID, number, func(tx *Tx) error {
		objectors, err := s.readObjectors(ctx, repo, tx.Thread, tx.Roster, tx.Commit)
		if err != nil {
			return err
		}
		if tx.New() && len(objectors) == 0 {
			return errUnopposed
		}
		consensus.Object(tx.Thread, objectors, tx.Now)
		return nil
	})
	if errors.Is(err, errUnopposed) {
		return nil
	}
	return err
}

// ConfirmUnopposed is ReadObjections for a thread that knows of none, before a commit that rests on that. If there still
// is none, the reading is stored with c and needs no commit of its own. If there is, the thread changes.
func (s *Service) ConfirmUnopposed(ctx context.Context, repo *repos.Repo, j *Judged, c *store.Commit) error {
	objectors, err := s.readObjectors(ctx, repo, j.Thread, j.Roster.Roster, c)
	if err != nil || len(objectors) == 0 {
		return err
	}
	return cmp.Or(s.ReadObjections(ctx, repo, j.Pull.Number), store.ErrConflict)
}

// readObjectors adds the reading to c even if it changes nothing, so that a slower, older one cannot land after it.
func (s *Service) readObjectors(ctx context.Context, repo *repos.Repo, t *thread.Thread, roster *thread.Roster, c *store.Commit) ([]string, error) {
	key := Key(t.ID()) + "/reviews-read"
	read, err := s.Store.Refresh(ctx, key, 0)
	if err != nil {
		return nil, err
	}
	all, err := s.Repos.GitHub(repo).Reviews(ctx, t.Pull.Number)
	if err != nil {
		return nil, fmt.Errorf("read the reviews of %s#%d: %w", repo.Name, t.Pull.Number, err)
	}
	var objectors []string
	for _, login := range requestingChanges(all) {
		if maintainer, err := s.IsMaintainer(ctx, &t.Pull, roster, login); err != nil {
			return nil, err
		} else if maintainer {
			objectors = append(objectors, login)
		}
	}
	c.Expect(key, read.Version)
	return objectors, c.Save(key, s.Store.Now())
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
