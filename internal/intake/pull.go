package intake

import (
	"context"

	"github.com/conclave/conclave/internal/repos"
	"github.com/conclave/conclave/internal/reviews"
	"github.com/conclave/conclave/internal/store"
	"github.com/conclave/conclave/thread"
	"github.com/conclave/conclave/webhook"
)

func (in *Intake) repoOf(ctx context.Context, d *webhook.Delivery) (*repos.Repo, error) {
	return in.Repos.Seen(ctx, repos.Facts{
		ID: d.Repo.ID, Name: d.Repo.FullName, Installation: d.Installation, DefaultBranch: d.Repo.DefaultBranch,
		Private: d.Repo.Private, Gone: d.Repo.Archived,
	})
}

// pullChanged takes a pull_request delivery to its thread, and ends the job in the same commit.
func (in *Intake) pullChanged(ctx context.Context, repo *repos.Repo, d *webhook.Delivery, finish func(*store.Commit)) error {
	p := d.Pull
	news := reviews.News{Before: p.Before, Pull: thread.Pull{
		Number: p.Number, Title: p.Title, Body: thread.Prose(p.Body), Author: p.Author.Login, HeadSHA: p.HeadSHA,
		BaseRef: p.BaseRef, BaseTip: p.BaseSHA, Fork: p.HeadRepoID != repo.ID, ForkOwner: p.HeadOwner, Draft: p.Draft,
		Closed: p.State == "closed", Merged: p.Merged, Labels: p.Labels, UpdatedAt: p.UpdatedAt,
	}}
	if d.Action == "opened" || d.Action == "synchronize" {
		news.Pusher = d.Sender.Login
	}
	_, err := in.Reviews.Observe(ctx, repo.ID, news, func(tx *reviews.Tx) error {
		finish(tx.Commit)
		return nil
	})
	return err
}
