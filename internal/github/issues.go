package github

import (
	"context"
	"net/http"
	"strings"

	gh "github.com/google/go-github/v66/github"
)

// Issue is an issue, never a pull request.
type Issue struct {
	Number int
	Title  string
	Body   string
	Author User
	URL    string
	State  string // open or closed
	// StateReason is completed, not_planned, duplicate, reopened or empty.
	StateReason string
}

type issueJSON struct {
	Number      int      `json:"number"`
	Title       string   `json:"title"`
	Body        string   `json:"body"`
	User        userJSON `json:"user"`
	URL         string   `json:"html_url"`
	State       string   `json:"state"`
	StateReason string   `json:"state_reason"`
	PullRequest *struct {
		URL string `json:"url"`
	} `json:"pull_request,omitempty"`
}

func (i issueJSON) issue() Issue {
	return Issue{
		Number: i.Number, Title: i.Title, Body: i.Body, Author: i.User.user(), URL: i.URL,
		State: i.State, StateReason: i.StateReason,
	}
}

// Issues lists every issue, open or closed, oldest first: in that order a new one moves no other to another page.
func (r Repo) Issues(ctx context.Context) ([]Issue, error) {
	var issues []Issue
	err := walk(ctx, r.client(), r.path("/issues?state=all&sort=created&direction=asc"), bare[issueJSON],
		func(i issueJSON) bool {
			if i.PullRequest == nil {
				issues = append(issues, i.issue())
			}
			return true
		})
	if err != nil {
		return nil, err
	}
	return issues, nil
}

// CreateIssue opens an issue. Where issues are turned off it fails with a StatusError of 410.
func (r Repo) CreateIssue(ctx context.Context, title, body string) (Issue, error) {
	var made issueJSON
	err := r.write(ctx, http.MethodPost, r.path("/issues"),
		gh.IssueRequest{Title: new(strings.TrimSpace(title)), Body: new(clip(body, maxText))}, &made)
	return made.issue(), err
}
