package github

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"slices"

	gh "github.com/google/go-github/v66/github"
)

// CheckRun is one of the App's check runs.
type CheckRun struct {
	ID         int64
	Name       string
	HeadSHA    string
	ExternalID string
	DetailsURL string
	// Conclusion is empty while the run is in progress.
	Conclusion string
	// Title and Summary go together. Texts over GitHub's limit of 65,535 bytes are cut.
	Title   string
	Summary string
	Text    string
}

func (c CheckRun) status() *string {
	if c.Conclusion == "" {
		return new("in_progress")
	}
	return new("completed")
}

func (c CheckRun) output() *gh.CheckRunOutput {
	if c.Title == "" {
		return nil
	}
	const maxTitle = 1024
	return &gh.CheckRunOutput{
		Title: new(clip(c.Title, maxTitle)), Summary: new(clip(c.Summary, maxText)), Text: optional(clip(c.Text, maxText)),
	}
}

// optional leaves a zero value out of a request.
func optional[T comparable](value T) *T {
	var zero T
	if value == zero {
		return nil
	}
	return &value
}

// CreateCheckRun starts a new run, which hides earlier ones of its name on the commit, and returns its id.
func (r Repo) CreateCheckRun(ctx context.Context, run CheckRun) (int64, error) {
	return r.create(ctx, r.path("/check-runs"), gh.CreateCheckRunOptions{
		Name: run.Name, HeadSHA: run.HeadSHA, ExternalID: optional(run.ExternalID), DetailsURL: optional(run.DetailsURL),
		Status: run.status(), Conclusion: optional(run.Conclusion), Output: run.output(),
	})
}

// UpdateCheckRun rewrites the run with run.ID. A completed run keeps its conclusion when it is sent none, although the
// call succeeds: create a new one instead.
func (r Repo) UpdateCheckRun(ctx context.Context, run CheckRun) error {
	output := run.output()
	if output != nil && output.Text == nil {
		output.Text = new("") // or the old text would stay
	}
	return r.write(ctx, http.MethodPatch, r.path("/check-runs/%d", run.ID), gh.UpdateCheckRunOptions{
		Name: run.Name, ExternalID: optional(run.ExternalID), DetailsURL: optional(run.DetailsURL),
		Status: run.status(), Conclusion: optional(run.Conclusion), Output: output,
	}, nil)
}

type checkRunJSON struct {
	ID         int64  `json:"id"`
	Name       string `json:"name"`
	HeadSHA    string `json:"head_sha"`
	ExternalID string `json:"external_id"`
	DetailsURL string `json:"details_url"`
	Conclusion string `json:"conclusion"`
	Output     struct {
		Title   string `json:"title"`
		Summary string `json:"summary"`
		Text    string `json:"text"`
	} `json:"output"`
	App struct {
		ID int64 `json:"id"`
	} `json:"app"`
}

func (r Repo) checkRuns(ctx context.Context, path string) ([]checkRunJSON, error) {
	type page struct {
		Runs []checkRunJSON `json:"check_runs"`
	}
	return listWithin(ctx, r.client(), path, func(p page) []checkRunJSON { return p.Runs })
}

// CheckRuns lists this App's runs of that name on a commit, newest first: the first is the one that counts.
func (r Repo) CheckRuns(ctx context.Context, sha, name string) ([]CheckRun, error) {
	listed, err := r.checkRuns(ctx, r.path("/commits/%s/check-runs?filter=all&app_id=%d&check_name=%s",
		escapeSegment(sha), r.app.id, url.QueryEscape(name)))
	var runs []CheckRun
	for _, c := range listed {
		if c.App.ID == r.app.id && c.Name == name {
			runs = append(runs, CheckRun{
				ID: c.ID, Name: c.Name, HeadSHA: c.HeadSHA, ExternalID: c.ExternalID, DetailsURL: c.DetailsURL,
				Conclusion: c.Conclusion, Title: c.Output.Title, Summary: c.Output.Summary, Text: c.Output.Text,
			})
		}
	}
	slices.SortFunc(runs, func(a, b CheckRun) int { return cmp.Compare(b.ID, a.ID) })
	return runs, err
}

// CheckState is how a check or commit status bears on a merge.
type CheckState string

// Neutral and skipped runs have passed, as they have for branch protection.
const (
	CheckPending CheckState = "pending"
	CheckPassed  CheckState = "passed"
	CheckFailed  CheckState = "failed"
)

// Check is somebody else's check run or commit status.
type Check struct {
	Name  string
	State CheckState
}

// OtherChecks lists the latest of each check run and commit status on a commit, except this App's.
func (r Repo) OtherChecks(ctx context.Context, sha string) ([]Check, error) {
	runs, err := r.checkRuns(ctx, r.path("/commits/%s/check-runs?filter=latest", escapeSegment(sha)))
	if err != nil {
		return nil, err
	}
	type status struct {
		Context string `json:"context"`
		State   string `json:"state"`
	}
	// The page's own state is not used: it says pending when there are no statuses at all.
	type page struct {
		Statuses []status `json:"statuses"`
	}
	statuses, err := listWithin(ctx, r.client(), r.path("/commits/%s/status", escapeSegment(sha)),
		func(p page) []status { return p.Statuses })
	if err != nil {
		return nil, err
	}
	var checks []Check
	for _, run := range runs {
		if run.App.ID != r.app.id {
			checks = append(checks, Check{Name: run.Name, State: checkState(run.Conclusion)})
		}
	}
	for _, s := range statuses {
		checks = append(checks, Check{Name: s.Context, State: checkState(s.State)})
	}
	return checks, nil
}

func checkState(outcome string) CheckState {
	switch outcome {
	case "", "pending":
		return CheckPending
	case "success", "neutral", "skipped":
		return CheckPassed
	}
	return CheckFailed
}
