package github

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	gh "github.com/google/go-github/v66/github"
)

// Why a merge was refused.
var (
	ErrHeadMoved = errors.New("the head has moved")
	// ErrBaseMoved is a race with another merge, and worth a retry.
	ErrBaseMoved = errors.New("the base branch moved during the merge")
	// ErrNotMergeable is a conflict, an unmet rule, or a pull request that is already closed or merged.
	ErrNotMergeable = errors.New("not mergeable")
)

// NewPull proposes the repository's branch Head for the branch Base.
type NewPull struct {
	Title, Body string
	Head, Base  string
}

// CreatePull opens a pull request. A second open one for the same branches is ErrInvalid.
func (r Repo) CreatePull(ctx context.Context, p NewPull) (Pull, error) {
	var made pullJSON
	err := r.write(ctx, http.MethodPost, r.path("/pulls"),
		gh.NewPullRequest{Title: &p.Title, Body: new(clip(p.Body, maxText)), Head: &p.Head, Base: &p.Base}, &made)
	return made.pull(), err
}

// PullByBranch finds the newest pull request, open or not, from one of the repository's own branches; or ErrNotFound.
func (r Repo) PullByBranch(ctx context.Context, branch string) (Pull, error) {
	// GitHub filters by the present owner, which a transfer changes.
	info, err := r.Info(ctx)
	if err != nil {
		return Pull{}, r.absence(ctx, err)
	}
	owner, _, _ := strings.Cut(info.FullName, "/")
	pulls, err := r.pulls(list[pullJSON](ctx, r.client(),
		r.path("/pulls?state=all&sort=created&direction=desc&head=%s", url.QueryEscape(owner+":"+branch))))
	if err != nil {
		return Pull{}, r.absence(ctx, err)
	}
	for _, p := range pulls {
		if p.HeadRef == branch && !p.Fork() {
			return p, nil
		}
	}
	return Pull{}, fmt.Errorf("a pull request from %s: %w", branch, ErrNotFound)
}

// Squash merges exactly the commit HeadSHA. Title and Message are all that the new commit will say.
type Squash struct {
	HeadSHA        string
	Title, Message string
}

// SquashMerge merges a pull request and returns the new commit.
func (r Repo) SquashMerge(ctx context.Context, number int, s Squash) (string, error) {
	if s.HeadSHA == "" {
		return "", unsentError{errors.New("a merge must name its commit")}
	}
	var result gh.PullRequestMergeResult
	err := r.write(ctx, http.MethodPut, r.path("/pulls/%d/merge", number), struct {
		SHA     string `json:"sha"`
		Method  string `json:"merge_method"`
		Title   string `json:"commit_title,omitempty"`
		Message string `json:"commit_message"`
	}{s.HeadSHA, "squash", s.Title, s.Message}, &result)
	switch status := statusOf(err); {
	case status == http.StatusConflict:
		return "", fmt.Errorf("%w: %w", ErrHeadMoved, err)
	case status == http.StatusMethodNotAllowed && says(err, "base branch was modified"):
		return "", fmt.Errorf("%w: %w", ErrBaseMoved, err)
	case status == http.StatusMethodNotAllowed:
		return "", fmt.Errorf("%w: %w", ErrNotMergeable, err)
	case err == nil && !result.GetMerged():
		return "", fmt.Errorf("%w: %s", ErrNotMergeable, result.GetMessage())
	}
	return result.GetSHA(), err
}

// HasMergeQueue says whether a ruleset puts a merge queue on the branch. One set by classic branch protection is not
// listed; there SquashMerge is ErrNotMergeable.
func (r Repo) HasMergeQueue(ctx context.Context, branch string) (bool, error) {
	type rule struct {
		Type string `json:"type"`
	}
	rules, err := list[rule](ctx, r.client(), r.path("/rules/branches/%s", escapePath(branch)))
	if statusOf(err) == http.StatusForbidden && says(err, "upgrade") {
		return false, nil // a plan without rulesets
	}
	return slices.Contains(rules, rule{"merge_queue"}), err
}
