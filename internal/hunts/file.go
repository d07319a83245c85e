package hunts

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/conclave/conclave/internal/github"
	"github.com/conclave/conclave/internal/hunt"
	"github.com/conclave/conclave/internal/jobs"
	"github.com/conclave/conclave/internal/render"
	"github.com/conclave/conclave/internal/store"
)

// filer files one repository's findings. Its lease is the repository's, so the issues that it has listed once, with
// those that it has added, are all that any hunt has filed.
type filer struct {
	run
	issues []hunt.Issue
	listed time.Time
}

// fileAll files what is ready in one repository, oldest hunt first. It stops at a failure, after which an issue may
// exist that it does not know of.
func (s *Service) fileAll(ctx context.Context, job *jobs.Job) error {
	f := &filer{run: run{Service: s, job: job, step: hunt.ToFile}}
	for {
		members, err := s.Store.Range(ctx, store.Range{Index: job.Key, Limit: 1})
		if err != nil || len(members) == 0 {
			return err
		}
		t, err := s.read(ctx, nil, listedID(members[0]))
		if err != nil {
			return err
		}
		if f.subject = t.Hunt.NextToFile(); f.subject == "" {
			continue
		}
		if err := f.file(ctx); err != nil && !errors.Is(err, errOvertaken) {
			if err := f.settle(ctx, err); err != nil && !errors.Is(err, errOvertaken) {
				return err
			}
			return jobs.After(0) // the next finding gets attempts of its own, and a new listing
		}
	}
}

func (f *filer) file(ctx context.Context) error {
	t, err := f.intend(ctx, nil)
	if err != nil {
		return err
	}
	gh := f.Repos.GitHub(t.repo)
	tracker, err := f.look(t.held, gh, t.Finding)
	if err != nil {
		return err
	}
	var create bool
	t, err = f.intend(ctx, func(t *tx) error {
		if create = t.Triage(tracker); !create {
			return nil
		}
		if err := (github.Landing{By: t.Finding.LandsBy}).Await(f.listed); err != nil {
			return err
		}
		t.Finding.LandsBy = github.Begun(t.Now).By
		return nil
	})
	if err != nil || !create {
		return err
	}
	title, body := render.Title(t.Finding.Report.Title), render.Issue(t.Hunt, t.Finding, f.GitHub.WebURL()+"/"+t.Repo)
	made, err := gh.CreateIssue(t.held, title, marker.Mark(f.subject, body))
	if err != nil {
		landing := github.Lost(err, t.Now, f.Store.Now())
		_, _ = f.record(ctx, func(t *tx) error { // if this fails too, the intent's time stands
			t.Finding.LandsBy = landing.By
			return nil
		})
		return fmt.Errorf("create its issue: %w", err)
	}
	issue := hunt.Issue{Link: hunt.Link{Number: made.Number, URL: made.URL}, Title: title, Standing: true, Finding: f.subject}
	f.issues = append(f.issues, issue)
	_, err = f.record(ctx, func(t *tx) error {
		t.Filed(issue.Link)
		return nil
	})
	return err
}

// look reads whether the repository is public last, and only where that matters.
func (f *filer) look(ctx context.Context, gh github.Repo, finding *hunt.Finding) (tracker hunt.Tracker, err error) {
	if f.listed.IsZero() {
		f.listed = f.Store.Now()
		if f.issues, err = listIssues(ctx, gh); err != nil {
			return tracker, fmt.Errorf("list the issues: %w", err)
		}
	}
	secrets, err := f.Store.Range(ctx, store.Prefixed(secretIndex, secretTitle(finding)))
	if err != nil {
		return tracker, fmt.Errorf("look for held findings: %w", err)
	}
	tracker = hunt.Tracker{Issues: f.issues, Secret: len(secrets) > 0}
	if tracker.Secret || finding.Security || finding.Unrated {
		info, err := gh.Info(ctx)
		if err != nil {
			return tracker, fmt.Errorf("read whether the repository is public: %w", err)
		}
		tracker.Public = !info.Private
	}
	return tracker, nil
}

func listIssues(ctx context.Context, gh github.Repo) ([]hunt.Issue, error) {
	bot, err := gh.BotLogin(ctx)
	if err != nil {
		return nil, err
	}
	listed, err := gh.Issues(ctx)
	issues := make([]hunt.Issue, len(listed))
	for i, issue := range listed {
		finding, _ := marker.NameIn(issue.Body, issue.Author, bot)
		issues[i] = hunt.Issue{
			Link: hunt.Link{Number: issue.Number, URL: issue.URL}, Title: issue.Title,
			Standing: issue.State == "open" || issue.StateReason == "not_planned", Finding: finding,
		}
	}
	return issues, err
}
