package publish

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/conclave/conclave/consensus"
	"github.com/conclave/conclave/internal/github"
	"github.com/conclave/conclave/internal/repos"
	"github.com/conclave/conclave/internal/reviews"
	"github.com/conclave/conclave/internal/store"
)

var errMoved = errors.New("the pull requests on the commit, or their policy, differ from the threads, which have been read again")

// confirm checks, before a success, that nothing has happened on GitHub which the threads have yet to hear of. What it
// has read goes into guards. An objection that it finds changes its thread, and is a conflict.
func (p *Publisher) confirm(ctx context.Context, repo *repos.Repo, sha string, threads []*reviews.Judged, guards *store.Commit) error {
	// An override needs neither policy nor reviews, so it still passes while they cannot be read.
	agreed := slices.DeleteFunc(slices.Clone(threads), func(j *reviews.Judged) bool { return j.Reason != consensus.Consensus })
	doubted, err := p.underOldPolicy(ctx, repo, agreed)
	if err == nil && len(doubted) == 0 {
		doubted, err = p.moved(ctx, repo, sha, threads)
	}
	if err != nil {
		return err
	}
	for _, number := range doubted {
		if _, err := p.Reviews.Reread(ctx, repo.ID, number, nil); err != nil && !errors.Is(err, github.ErrNotFound) {
			return err
		}
	}
	if len(doubted) > 0 {
		return errMoved
	}
	for _, j := range agreed {
		if err := p.Reviews.ConfirmUnopposed(ctx, repo, j, guards); err != nil {
			return err
		}
	}
	return nil
}

// underOldPolicy lists the pull requests whose terms come from a policy that has been replaced.
func (p *Publisher) underOldPolicy(ctx context.Context, repo *repos.Repo, threads []*reviews.Judged) (numbers []int, err error) {
	if len(threads) == 0 {
		return nil, nil
	}
	policy, _, err := p.Repos.Policy(ctx, repo)
	if err != nil {
		return nil, err
	}
	for _, j := range threads {
		if j.Terms.Source != policy.Source {
			numbers = append(numbers, j.Pull.Number)
		}
	}
	return numbers, nil
}

// moved lists the pull requests on a commit on which GitHub and the threads disagree.
func (p *Publisher) moved(ctx context.Context, repo *repos.Repo, sha string, threads []*reviews.Judged) ([]int, error) {
	var doubted []int
	for _, j := range threads {
		if !j.Pull.Closed {
			doubted = append(doubted, j.Pull.Number)
		}
	}
	pulls, err := p.Repos.GitHub(repo).PullsOnCommit(ctx, sha, doubted)
	if err != nil {
		return nil, fmt.Errorf("read the pull requests on %s: %w", sha, err)
	}
	for i := range pulls {
		pull := reviews.PullOf(&pulls[i])
		doubted = slices.DeleteFunc(doubted, func(number int) bool { return number == pull.Number })
		if !slices.ContainsFunc(threads, func(j *reviews.Judged) bool {
			return j.Pull.Number == pull.Number && consensus.SameStanding(&j.Pull, &pull)
		}) {
			doubted = append(doubted, pull.Number)
		}
	}
	return doubted, nil
}
