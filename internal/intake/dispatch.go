package intake

import (
	"context"

	"github.com/conclave/conclave/internal/repos"
	"github.com/conclave/conclave/internal/store"
	"github.com/conclave/conclave/webhook"
)

// handle acts on a delivery, and passes its last commit to finish.
func (in *Intake) handle(ctx context.Context, d *webhook.Delivery, finish func(*store.Commit)) error {
	c := &store.Commit{}
	if d.Repo.ID == 0 { // of an installation, whose present state GitHub lists
		c.Add(installationSweep(d.Installation, in.Store.Now()))
		c.Add(regrants(d.Installation, in.Store.Now())...)
	} else {
		repo, err := in.repoOf(ctx, d)
		switch {
		case err != nil:
		case d.Pull != nil:
			return in.pullChanged(ctx, repo, d, finish)
		case d.Event == webhook.EventRepository:
			_, err = in.Repos.Verify(ctx, repo.ID, d.Repo.FullName)
		case repo.Gone:
		case d.Push != nil:
			err = in.pushed(ctx, repo, d)
		case d.Comment != nil:
			err = in.commented(ctx, repo, d.Comment)
		case d.Review != nil:
			err = unlessMoot(in.Reviews.ReadObjections(ctx, repo, d.Review.Pull))
		case d.Rerun != nil:
			err = in.rerun(ctx, repo, d)
		case d.MergeGroup != nil:
			err = in.Publisher.MergeGroup(ctx, repo, d.MergeGroup.HeadSHA, d.MergeGroup.HeadRef)
		}
		if err != nil {
			return err
		}
	}
	finish(c)
	return in.Store.Commit(ctx, c)
}

func (in *Intake) pushed(ctx context.Context, repo *repos.Repo, d *webhook.Delivery) (err error) {
	if d.Push.Branch == d.Repo.DefaultBranch {
		err = in.Repos.DefaultBranchMoved(ctx, repo.ID)
	}
	if err == nil && d.Push.Forced {
		err = in.Reviews.BaseRewritten(ctx, repo, d.Push.Branch)
	}
	return err
}
