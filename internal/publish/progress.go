package publish

import (
	"context"
	"math/rand/v2"
	"time"

	"github.com/conclave/conclave/internal/jobs"
	"github.com/conclave/conclave/internal/repos"
	"github.com/conclave/conclave/internal/store"
)

// github.com gives an installation 500 writes an hour, and refuses all of them once those are spent, even one that
// takes green back. Writes that only show progress get at most 250 in any hour, so that the rest is there for verdicts.
const (
	progressBurst = 100
	progressEvery = time.Hour / 150
	// progressSpread keeps the jobs that wait from all asking at once.
	progressSpread = 2 * time.Minute
)

// onlyProgress reports whether w neither takes green back nor gives a verdict. All that a stranger can cause is so.
func (r *run) onlyProgress(w *wanted) bool {
	return r.last.Conclusion != success && (w.Conclusion == inProgress || w.Conclusion == cancelled || w.unreviewed)
}

// spendOnProgress takes one write from the installation's share for progress, or puts the job off. A verdict that
// comes meanwhile does not wait for it.
func spendOnProgress(ctx context.Context, s store.Store, installation int64) error {
	return store.Edit(ctx, s, "progress/"+repos.Group(installation), func(fullAt *time.Time, _ *store.Commit) error {
		now := s.Now()
		owed := max(fullAt.Sub(now), 0) + progressEvery
		if wait := owed - progressBurst*progressEvery; wait > 0 {
			return jobs.After(wait + rand.N(progressSpread)) //nolint:gosec // jitter
		}
		*fullAt = now.Add(owed)
		return nil
	})
}
