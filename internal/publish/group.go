package publish

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"

	"github.com/conclave/conclave/internal/github"
	"github.com/conclave/conclave/internal/jobs"
	"github.com/conclave/conclave/internal/repos"
	"github.com/conclave/conclave/internal/reviews"
	"github.com/conclave/conclave/internal/store"
	"github.com/conclave/conclave/thread"
)

// keptGroups is how many of its groups follow a thread. Only one stands at a time, but their news comes in any order.
const keptGroups = 8

var queueRef = regexp.MustCompile(`^(?:refs/heads/)?gh-readonly-queue/(.+)/pr-(\d{1,9})-[0-9a-f]+$`)

// mergeGroup is a commit that a merge queue has made of a pull request and those ahead of it.
type mergeGroup struct {
	Thread  string `json:"thread,omitempty"` // empty if its branch names no pull request
	HeadSHA string `json:"head_sha,omitempty"`
	BaseRef string `json:"base_ref,omitempty"`

	judged *reviews.Judged
}

func groupKey(commit string) string { return "merge-group/" + commit }

// MergeGroup has the check reported on a merge queue's commit, and kept in line with its pull request from then on.
func (p *Publisher) MergeGroup(ctx context.Context, repo *repos.Repo, headSHA, headRef string) error {
	commit := reviews.Commit(repo.ID, headSHA)
	record := func(c *store.Commit, group mergeGroup) error {
		c.Add(jobs.Mark(jobs.Checks, repos.Group(repo.Installation), commit, p.Store.Now()))
		_, version, err := store.Load[mergeGroup](ctx, p.Store, groupKey(commit))
		if err != nil || version != 0 { // a repeat must not tie the group to a later head
			return err
		}
		c.Expect(groupKey(commit), 0)
		return c.Save(groupKey(commit), group)
	}
	if parts := queueRef.FindStringSubmatch(headRef); parts != nil {
		number, _ := strconv.Atoi(parts[2]) // at most nine digits
		_, err := p.Reviews.UpdateOrRead(ctx, repo.ID, number, func(tx *reviews.Tx) error {
			if !slices.Contains(tx.MergeGroups, headSHA) {
				tx.MergeGroups = append(tx.MergeGroups[max(len(tx.MergeGroups)-keptGroups+1, 0):], headSHA)
			}
			return record(tx.Commit, mergeGroup{Thread: thread.ID(repo.ID, number), HeadSHA: tx.Pull.HeadSHA, BaseRef: parts[1]})
		})
		if !errors.Is(err, github.ErrNotFound) {
			return err
		}
	}
	return store.Retry(ctx, func() error {
		c := &store.Commit{}
		if err := record(c, mergeGroup{}); err != nil {
			return err
		}
		return p.Store.Commit(ctx, c)
	})
}

// loadGroup reads the group whose commit this is, and guards what it read; nil if there is none.
func (p *Publisher) loadGroup(ctx context.Context, commit string, guards *store.Commit) (*mergeGroup, error) {
	group, version, err := store.Load[mergeGroup](ctx, p.Store, groupKey(commit))
	if err != nil || version == 0 {
		return nil, err
	}
	if group.judged, err = p.Reviews.Read(ctx, nil, group.Thread); err == nil {
		group.judged.Guard(guards)
	} else if !errors.Is(err, reviews.ErrNoThread) {
		return nil, err
	}
	return &group, nil
}

// wantOfGroup is a group's check run; nil if what shows is to stay. Its words follow the verdict and nothing else,
// since GitHub does not say when a group has left the queue, and each change would cost a write.
func (p *Publisher) wantOfGroup(group *mergeGroup) *wanted {
	if group == nil || group.judged != nil && group.judged.Pull.Merged {
		return nil
	}
	j := group.judged
	if j == nil {
		return &wanted{CheckRun: github.CheckRun{
			Conclusion: failure, Title: "Not reviewed", Summary: "The merge queue's branch names no pull request that conclave knows.",
		}}
	}
	w := &wanted{CheckRun: github.CheckRun{
		Conclusion: failure, ExternalID: j.ID(), DetailsURL: p.detailsURL(j.ID()),
		Title:   fmt.Sprintf("Pull request %d has not passed review", j.Pull.Number),
		Summary: "Its own check says what is missing. Queue it again once that is green.",
	}}
	if j.Green() && j.Pull.HeadSHA == group.HeadSHA && j.Pull.BaseRef == group.BaseRef {
		w.Conclusion, w.Title = success, fmt.Sprintf("Pull request %d has passed review", j.Pull.Number)
		w.Summary = "It is green at its head, " + thread.Short(group.HeadSHA) + "."
		w.holdBack(j)
	}
	return w
}

// confirmGroup is confirm for the head of a group's pull request.
func (p *Publisher) confirmGroup(ctx context.Context, repo *repos.Repo, group *mergeGroup, guards *store.Commit) error {
	if group == nil {
		return nil
	}
	threads, err := p.Reviews.OnCommit(ctx, reviews.Commit(repo.ID, group.HeadSHA))
	if err != nil {
		return err
	}
	return p.confirm(ctx, repo, group.HeadSHA, threads, guards)
}
