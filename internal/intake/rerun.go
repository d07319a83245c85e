package intake

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/conclave/conclave/consensus"
	"github.com/conclave/conclave/internal/publish"
	"github.com/conclave/conclave/internal/repos"
	"github.com/conclave/conclave/internal/reviews"
	"github.com/conclave/conclave/webhook"
)

// rerun takes a press on "Re-run" as /conclave review: on the pull request that the run shows or, for a whole suite,
// on each that is under review at the commit.
func (in *Intake) rerun(ctx context.Context, repo *repos.Repo, d *webhook.Delivery) error {
	pressed := d.Rerun
	if pressed.AppID != in.GitHub.ID() || pressed.Name != "" && pressed.Name != publish.CheckName || d.Sender.Bot {
		return nil
	}
	threads, err := in.Reviews.OnCommit(ctx, reviews.Commit(repo.ID, pressed.HeadSHA))
	if err != nil {
		return err
	}
	threads = slices.DeleteFunc(threads, func(j *reviews.Judged) bool { return j.State == consensus.Closed })
	if i := slices.IndexFunc(threads, func(j *reviews.Judged) bool { return j.ID() == pressed.ExternalID }); i >= 0 {
		threads = threads[i : i+1]
	}
	for _, j := range threads {
		r := &request{Intake: in, repo: repo, number: j.Pull.Number, login: d.Sender.Login}
		r.receipt.Source = fmt.Sprintf("rerun-%.12x", sha256.Sum256([]byte(d.GUID))) // a header can hold anything
		err := r.count(ctx, func() error {
			return r.rule(ctx, func(tx *reviews.Tx, m consensus.Maintainer) error {
				if tx.Pull.HeadSHA != pressed.HeadSHA {
					return nil // the push has started a round of its own
				}
				return in.Reviews.Restart(ctx, tx, m, "", "")
			})
		})
		if err != nil {
			return err
		}
	}
	return nil
}
