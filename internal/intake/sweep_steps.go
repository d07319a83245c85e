package intake

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/conclave/conclave/consensus"
	"github.com/conclave/conclave/internal/github"
	"github.com/conclave/conclave/internal/reviews"
	"github.com/conclave/conclave/thread"
	"github.com/conclave/conclave/webhook"
)

// policy watches the branch and not the file, since GitHub charges for every answer that a file is absent.
func (p *pass) policy(ctx context.Context) error {
	head, err := p.gh.BranchHead(ctx, p.repo.DefaultBranch)
	if empty := errors.Is(err, github.ErrNotFound); empty || err == nil && head == p.last.DefaultHead {
		return nil
	}
	if err != nil {
		return err
	}
	p.next.DefaultHead = head
	return p.Repos.DefaultBranchMoved(ctx, p.repo.ID)
}

// bases finds force-pushes to the branches that reviews rest on. One that it sees for the first time may have had one.
func (p *pass) bases(ctx context.Context) error {
	tips := map[string]string{p.repo.DefaultBranch: p.next.DefaultHead}
	for branch, err := range p.Reviews.Bases(ctx, p.repo.ID) {
		was, tip := p.last.Bases[branch], tips[branch]
		if err == nil && tip == "" {
			tip, err = p.gh.BranchHead(ctx, branch)
		}
		kept := tip == was
		if err == nil && !kept && was != "" {
			kept, err = p.gh.Contains(ctx, tip, was)
		}
		if err != nil && !errors.Is(err, github.ErrNotFound) {
			return err
		}
		if tips[branch] = tip; !kept {
			if err := p.Reviews.BaseRewritten(ctx, p.repo, branch); err != nil {
				return err
			}
		}
	}
	p.next.Bases = tips
	return nil
}

func (p *pass) pulls(ctx context.Context) error {
	var pulls []github.Pull
	var err error
	p.next.Pulls = later(p.last.Pulls, p.last.Since)
	if horizon := p.horizon(); p.last.Pulls.IsZero() && horizon.After(p.last.Since) {
		pulls, err = p.gh.OpenPulls(ctx) // not the years of closed ones that an old installation has
		p.next.Pulls = horizon
	} else {
		pulls, err = p.gh.RecentPulls(ctx, p.from(p.last.Pulls))
	}
	if err != nil {
		return err
	}
	var open []int
	for i := range slices.Backward(pulls) {
		if pull := &pulls[i]; !pull.UpdatedAt.Before(p.last.Since) {
			p.next.Pulls = later(p.next.Pulls, pull.UpdatedAt)
			if err := unlessMoot(p.pull(ctx, pull)); err != nil {
				return err
			}
			if pull.Open() {
				open = append(open, pull.Number)
			}
		}
	}
	// Reviews come last: they take a call each, and on a shaky GitHub one that fails must not hide a later push.
	for _, number := range open {
		if err := unlessMoot(p.reviewsOf(ctx, number)); err != nil {
			return err
		}
	}
	return nil
}

func (p *pass) pull(ctx context.Context, listed *github.Pull) error {
	known, err := p.Reviews.Load(ctx, thread.ID(p.repo.ID, listed.Number))
	news := reviews.News{Pull: reviews.PullOf(listed)}
	if err != nil {
		return err
	}
	// One that is closed needs a thread only to cancel its check, where a failover has lost the thread that wrote one.
	unheard := len(known) == 0 && news.Pull.Closed
	if unheard && news.Pull.Merged {
		return nil
	}
	if unheard && listed.CreatedAt.Before(p.last.Since) {
		check, err := p.Store.Refresh(ctx, reviews.CheckKey(reviews.Commit(p.repo.ID, listed.HeadSHA)), 0)
		if err != nil || check.Version == 0 {
			return err
		}
	}
	// A later time is news by itself: without it, a delivery from in between would pass for the latest word.
	if len(known) == 0 || listed.UpdatedAt.After(known[0].Pull.UpdatedAt) || !consensus.SameStanding(&known[0].Pull, &news.Pull) || known[0].Pull.Title != listed.Title {
		_, err = p.Reviews.Observe(ctx, p.repo.ID, news, nil)
	}
	return err
}

// objections looks at the threads that wait for a review's dismissal, which need not touch the pull request.
func (p *pass) objections(ctx context.Context) error {
	for number, err := range p.Reviews.Objected(ctx, p.repo.ID) {
		if err == nil {
			err = unlessMoot(p.reviewsOf(ctx, number))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// reviewsOf tells of a pull request's reviews whenever people's verdicts differ from the last look.
func (p *pass) reviewsOf(ctx context.Context, number int) error {
	all, err := p.gh.Reviews(ctx, number)
	all = slices.DeleteFunc(slices.Clone(all), func(r github.Review) bool { return r.Author.Bot })
	if err != nil || len(all) == 0 {
		return err
	}
	what := "reviews " + strconv.Itoa(number) + " "
	for _, review := range all {
		what += review.State[:min(1, len(review.State))]
	}
	what += strconv.FormatInt(all[len(all)-1].ID, 10)
	if slices.Contains(p.next.Told, what) {
		return nil
	}
	return p.tell(what, webhook.Delivery{Event: webhook.EventReview, Review: &webhook.Review{Pull: number}})
}

func (p *pass) comments(ctx context.Context) error {
	if p.last.Comments.IsZero() {
		p.next.Comments = later(p.last.Since, p.horizon())
	}
	since := p.from(p.next.Comments)
	for _, list := range []func(context.Context, time.Time) ([]github.Comment, error){p.gh.CommentsSince, p.gh.ReviewCommentsSince} {
		comments, err := list(ctx, since)
		if err != nil {
			return err
		}
		for _, c := range comments {
			p.next.Comments = later(p.next.Comments, c.UpdatedAt)
			comment := &webhook.Comment{
				ID: c.ID, Pull: c.Pull, Body: c.Body, Author: webhook.User(c.Author), Inline: c.Inline, InReplyTo: c.InReplyTo, CreatedAt: c.CreatedAt,
			}
			// Anybody with write access can edit a comment that stays under its author's name. A review's comments
			// are all touched when it is submitted, so there an edit rules out only a command.
			edited := c.UpdatedAt.After(c.CreatedAt) && strings.Contains(strings.ToLower(c.Body), "/conclave")
			if !comment.Matters() || edited {
				continue
			}
			if err := p.tell(fmt.Sprint("comment ", c.Inline, c.ID), webhook.Delivery{Event: webhook.EventIssueComment, Comment: comment}); err != nil {
				return err
			}
		}
	}
	return nil
}

func (p *pass) mergeGroups(ctx context.Context) error {
	refs, err := p.gh.MergeQueueRefs(ctx)
	if err != nil && p.next.DefaultHead != "" { // an empty repository has no refs to list
		return err
	}
	for _, ref := range refs {
		group := &webhook.MergeGroup{HeadSHA: ref.SHA, HeadRef: ref.Name}
		if err := p.tell("group "+ref.SHA, webhook.Delivery{Event: webhook.EventMergeGroup, MergeGroup: group}); err != nil {
			return err
		}
	}
	return nil
}
