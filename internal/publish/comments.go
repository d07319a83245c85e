package publish

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"

	"github.com/conclave/conclave/consensus"
	"github.com/conclave/conclave/gate"
	"github.com/conclave/conclave/internal/github"
	"github.com/conclave/conclave/internal/jobs"
	"github.com/conclave/conclave/internal/render"
	"github.com/conclave/conclave/internal/reviews"
	"github.com/conclave/conclave/internal/store"
)

// pullComments is one pass over the comments of one pull request.
type pullComments struct {
	*reviews.Judged
	publisher *Publisher
	job       *jobs.Job
	github    github.Repo

	ledger  ledger
	version store.Version
}

// comments is the job of one thread.
func (p *Publisher) comments(ctx context.Context, job *jobs.Job) error {
	err := store.Retry(ctx, func() error {
		j, err := p.Reviews.Read(ctx, nil, job.Key)
		if err != nil {
			return err
		}
		repo, err := p.Repos.Get(ctx, j.Pull.RepoID)
		if err != nil || repo == nil || repo.Gone { // getting it back leaves a new job
			return err
		}
		pc := &pullComments{Judged: j, publisher: p, job: job, github: p.Repos.GitHub(repo)}
		if pc.ledger, pc.version, err = store.Load[ledger](ctx, p.Store, ledgerKey(job.Key)); err != nil {
			return err
		}
		return pc.reconcile(ctx)
	})
	if err != nil && !errors.Is(err, reviews.ErrNoThread) {
		return fmt.Errorf("comment on thread %s: %w", job.Key, err)
	}
	return nil
}

func (pc *pullComments) reconcile(ctx context.Context) error {
	if pc.ledger.Posts == nil {
		pc.ledger.Posts = map[string]post{}
	}
	if pc.ledger.Findings == nil {
		pc.ledger.Findings = map[string]placement{}
	}
	// A receipt that GitHub refuses does not hold up the findings.
	receipts := pc.sendReceipts(ctx)
	if receipts != nil && !github.Refused(receipts) || !pc.Terms.Comments || len(pc.ledger.Findings) == 0 && len(pc.unposted()) == 0 {
		return receipts
	}
	if err := pc.publisher.Reviews.Fill(ctx, pc.Thread); err != nil {
		return err
	}
	for _, step := range []func(context.Context) error{pc.postFindings, pc.updateReviews, pc.updateConversations, pc.summarize, pc.resolve} {
		if err := step(ctx); err != nil {
			return err
		}
	}
	return receipts
}

// posted lists the findings that are on GitHub.
func (pc *pullComments) posted() []*gate.Standing {
	var all []*gate.Standing
	for i := range pc.Gate.Findings {
		if s := &pc.Gate.Findings[i]; pc.ledger.Findings[s.ID].Review > 0 {
			all = append(all, s)
		}
	}
	return all
}

const summaryName = "summary"

// summarize leaves the last verdict up while the reviewers work, since it names its commit and the check shows their
// progress. Only a pass that no longer holds for that commit is taken down at once.
func (pc *pullComments) summarize(ctx context.Context) error {
	posted, saysPassed := pc.posted(), pc.ledger.GreenAt == pc.Pull.HeadSHA
	overtaken := pc.Pull.Merged && !saysPassed // or an old objection would be the last word
	if len(posted) == 0 || pc.State == consensus.Closed && !overtaken || pc.State == consensus.Open && !saysPassed {
		return nil
	}
	body := render.Summary(pc.Thread, pc.Judgement, pc.Roster.Roster, posted, pc.publisher.detailsURL(pc.ID()))
	d, at := draft{summaryName, fmt.Sprintf("%.12x", sha256.Sum256([]byte(body))), func() string { return body }}, onPull(pc.github, pc.Pull.Number)
	if pc.Green() {
		pc.ledger.GreenAt = pc.Pull.HeadSHA
	}
	err := pc.show(ctx, d, at)
	if errors.Is(err, github.ErrNotFound) && pc.ledger.Posts[summaryName].ID != 0 { // somebody has deleted it
		delete(pc.ledger.Posts, summaryName)
		err = pc.show(ctx, d, at)
	}
	if err != nil || pc.Green() || !saysPassed {
		return err
	}
	pc.ledger.GreenAt = ""
	return pc.record(ctx)
}
