package publish

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"time"

	"github.com/conclave/conclave/internal/github"
	"github.com/conclave/conclave/internal/jobs"
	"github.com/conclave/conclave/internal/reviews"
	"github.com/conclave/conclave/internal/store"
)

// CheckName is the name that branch protection requires.
const CheckName = "conclave"

// longestLook keeps a read that hangs from holding up a write that takes green back.
const longestLook = 2 * time.Second

// published is the check run that was last written on a commit.
type published struct {
	reviews.CheckNotes
	RunID      int64  `json:"run_id,omitempty"`
	Conclusion string `json:"conclusion,omitempty"`
	Digest     string `json:"digest,omitempty"`
	Unsure     bool   `json:"unsure,omitempty"` // a write was begun and its outcome never stored
}

func (p *published) exists() bool { return p.RunID != 0 }

// run writes the check run of one commit, for one job.
type run struct {
	store  store.Store
	job    *jobs.Job
	recent *recent
	github github.Repo
	sha    string

	last    published
	version store.Version
}

// load reads what shows on the commit: from the store, and from GitHub if a write's fate is unclear.
func (r *run) load(ctx context.Context) (err error) {
	if r.last, r.version, err = store.Load[published](ctx, r.store, reviews.CheckKey(r.job.Key)); err != nil {
		return fmt.Errorf("read what was published on %s: %w", r.job.Key, err)
	}
	now := r.store.Now()
	if !r.last.Unsure && (r.last.LookAgain.IsZero() || now.Before(r.last.LookAgain)) {
		return nil
	}
	held, err := r.job.Hold(ctx, r.unchanged(&store.Commit{}))
	if err != nil {
		return err
	}
	runs, err := r.github.CheckRuns(held, r.sha, CheckName)
	if err != nil && !errors.Is(err, github.ErrNotFound) && !errors.Is(err, github.ErrInvalid) {
		return fmt.Errorf("list the check runs on %s: %w", r.job.Key, err)
	}
	var found published
	if len(runs) > 0 {
		found.RunID, found.Conclusion = runs[0].ID, runs[0].Conclusion
	}
	if r.last.Unsure {
		found.LookAgain = now.Add(github.Straggle)
	} else if found.RunID == r.last.RunID && found.Conclusion == r.last.Conclusion {
		found.Digest = r.last.Digest
	}
	_, err = r.hold(ctx, &store.Commit{}, found)
	return err
}

func (r *run) unchanged(c *store.Commit) *store.Commit {
	c.Expect(reviews.CheckKey(r.job.Key), r.version)
	return c
}

// hold stores the next record, with c, under the job's lease.
func (r *run) hold(ctx context.Context, c *store.Commit, next published) (context.Context, error) {
	if err := r.unchanged(c).Save(reviews.CheckKey(r.job.Key), &next); err != nil {
		return ctx, err
	}
	held, err := r.job.Hold(ctx, c)
	if err == nil {
		r.last, r.version = next, c.ID()
	}
	return held, err
}

// digest leaves the chain's hash out while the run is in progress: every claim moves it, and is not worth a write.
func (w *wanted) digest() string {
	sum := sha256.New()
	fmt.Fprintln(sum, w.Conclusion, w.DetailsURL, w.Title, w.Summary, w.Text)
	if w.Conclusion != inProgress {
		fmt.Fprint(sum, w.record)
	}
	return hex.EncodeToString(sum.Sum(nil)[:12])
}

func (r *run) shows(w *wanted) bool { return r.last.Digest == w.digest() }

// write makes GitHub show w, provided that the guards still hold. If final, it ends the job in its last commit.
func (r *run) write(ctx context.Context, w *wanted, guards *store.Commit, final bool) error {
	before, intent := r.last, r.last
	intent.Unsure = true
	held, err := r.hold(ctx, guards, intent)
	if err != nil {
		return err
	}
	r.recent.add(r.job.Group, r.job.Key)
	id, err := r.send(held, w)
	if err != nil {
		if github.Refused(err) {
			before.Problem = err.Error()
			_, _ = r.hold(ctx, &store.Commit{}, before) // if this fails too, the next pass looks at GitHub
		}
		return fmt.Errorf("write the check run on %s: %w", r.job.Key, err)
	}
	done := published{RunID: id, Conclusion: w.Conclusion, Digest: w.digest()}
	done.LookAgain = before.LookAgain
	c := &store.Commit{}
	if !final {
		_, err := r.hold(ctx, c, done)
		return err
	}
	if err := c.Save(reviews.CheckKey(r.job.Key), &done); err != nil {
		return err
	}
	r.job.Finish(c)
	return r.store.Commit(ctx, c)
}

// send updates the run where it can. GitHub keeps a completed run's conclusion, so leaving one takes a new run.
func (r *run) send(ctx context.Context, w *wanted) (int64, error) {
	next := w.CheckRun
	next.ID, next.Name, next.HeadSHA, next.Text = r.last.RunID, CheckName, r.sha, w.Text+w.record
	if next.ID != 0 && (r.last.Conclusion == inProgress || r.last.Conclusion == w.Conclusion) {
		if err := r.github.UpdateCheckRun(ctx, next); !errors.Is(err, github.ErrNotFound) {
			return next.ID, err
		}
	}
	// A write goes by name. A first run follows news of the repository, and a success has been confirmed; for any other,
	// the name may since have passed to a repository with the same commits.
	if next.ID != 0 && w.Conclusion != success {
		brief, cancel := context.WithTimeout(ctx, longestLook)
		defer cancel()
		if err := r.github.Visible(brief); errors.Is(err, github.ErrRepoGone) {
			return 0, err
		}
	}
	return r.github.CreateCheckRun(ctx, next)
}
