// Package hunts is what can be done to a hunt and its findings, and the pipeline that files, proposes and merges them.
//
// Every use case loads its records, lets package hunt decide, and commits the result with its events, index entries
// and jobs. Only jobs write to GitHub: under a lease, after a commit that no halt has preceded, and after a look at
// what is already there. So any step may be cut short and run again.
package hunts

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/conclave/conclave/internal/github"
	"github.com/conclave/conclave/internal/hunt"
	"github.com/conclave/conclave/internal/journal"
	"github.com/conclave/conclave/internal/repos"
	"github.com/conclave/conclave/internal/reviews"
	"github.com/conclave/conclave/internal/roster"
	"github.com/conclave/conclave/internal/store"
	"github.com/conclave/conclave/internal/turns"
	"github.com/conclave/conclave/internal/wire"
	"github.com/conclave/conclave/thread"
)

// Deps is what a Service is made of.
type Deps struct {
	Store   store.Store
	Roster  *roster.Service
	Repos   *repos.Service
	Turns   *turns.Service
	Reviews *reviews.Service
	GitHub  *github.App
}

// Service is safe for concurrent use.
type Service struct{ Deps }

// New makes a Service, and has it keep the turns on hunts and findings.
func New(deps Deps) *Service {
	s := &Service{deps}
	deps.Turns.AddDesk(desk{s})
	return s
}

// A subject is a hunt's id, or a finding's: its hunt's, a dash and its number.
var subjectPattern = regexp.MustCompile(`^h[a-z2-7]{12}(-\d{1,3})?$`)

func huntOf(subject string) string {
	id, _, _ := strings.Cut(subject, "-")
	return id
}

func isFinding(subject string) bool { return subject != huntOf(subject) }

// Key is the key of a hunt's or a finding's record. Whatever else belongs to it is stored below it.
func Key(subject string) string {
	if isFinding(subject) {
		return "finding/" + subject
	}
	return "hunt/" + subject
}

// errUnknown is also the answer for what lies outside the caller's scope.
var errUnknown = thread.Refuse(thread.NotFound, "nothing in your scope has that id; GET /v1/hunts and /v1/findings list what there is")

// Start begins a hunt at the present tip of the repository's default branch.
func (s *Service) Start(ctx context.Context, caller *roster.Caller, req wire.HuntRequest) (*wire.Hunt, error) {
	err := cmp.Or(caller.Require(thread.RoleOrchestrator), thread.CheckRepo("repo", req.Repo), thread.RequireText("prompt", req.Prompt, thread.MaxBody))
	if err != nil {
		return nil, err
	}
	repo, err := s.Repos.Find(ctx, &caller.Grant, req.Repo)
	if err != nil {
		return nil, err
	}
	if repo.Gone {
		return nil, thread.Invalidf("repo", "is archived, so nothing could be filed in it")
	}
	planned := hunt.Hunt{ID: "h" + strings.ToLower(rand.Text()[:12]), RepoID: repo.ID, Prompt: req.Prompt, StartedBy: caller.Slug}
	if planned.Terms, err = s.terms(ctx, caller, repo, req); err != nil {
		return nil, err
	}
	if _, planned.HeadSHA, err = s.tip(ctx, repo); errors.Is(err, github.ErrNotFound) {
		return nil, thread.Invalidf("repo", "has no commit on its default branch")
	} else if err != nil {
		return nil, err
	}
	var t *tx
	err = s.Roster.Decide(ctx, func(snapshot *roster.Snapshot) error {
		t = s.begin(snapshot, repo, &journal.Doc[hunt.Hunt]{Key: Key(planned.ID), Value: planned}, nil)
		if err := cmp.Or(caller.CheckCurrent(t.Roster), t.Start()); err != nil {
			return err
		}
		return s.commit(ctx, t)
	})
	if err != nil {
		return nil, err
	}
	return showHunt(t.Hunt, t.repo, t.Roster), nil
}

func (s *Service) terms(ctx context.Context, caller *roster.Caller, repo *repos.Repo, req wire.HuntRequest) (hunt.Terms, error) {
	read, _, err := s.Repos.Policy(ctx, repo)
	if err != nil {
		return hunt.Terms{}, err
	}
	policy := read.Policy
	policy.Autofix = policy.Autofix && read.Problem == "" // the file that cannot be read may have it off
	return hunt.Settle(&policy, req.Autofix, req.Automerge, caller.Has(thread.RoleAdmin))
}

// tip reads the default branch and its commit as GitHub has them now.
func (s *Service) tip(ctx context.Context, repo *repos.Repo) (branch, sha string, err error) {
	gh := s.Repos.GitHub(repo)
	info, err := gh.Info(ctx)
	if err == nil {
		sha, err = gh.BranchHead(ctx, info.DefaultBranch)
	}
	if err != nil {
		return "", "", fmt.Errorf("read the default branch of %s: %w", repo.Name, err)
	}
	return info.DefaultBranch, sha, nil
}

// Retry takes a finding that is an error back to the step that failed, for an admin.
func (s *Service) Retry(ctx context.Context, caller *roster.Caller, id string) (*wire.HuntFinding, error) {
	return s.rule(ctx, caller, id, (*hunt.Case).Retry)
}

// Release lets a held finding be filed, for an admin.
func (s *Service) Release(ctx context.Context, caller *roster.Caller, id string) (*wire.HuntFinding, error) {
	return s.rule(ctx, caller, id, (*hunt.Case).Disclose)
}

// Dismiss takes a finding off the list of those that need a person, for an admin.
func (s *Service) Dismiss(ctx context.Context, caller *roster.Caller, id string, req wire.DismissRequest) (*wire.HuntFinding, error) {
	return s.rule(ctx, caller, id, func(c *hunt.Case, admin string) error { return c.Dismiss(admin, req.Reason) })
}

func (s *Service) rule(ctx context.Context, caller *roster.Caller, id string, ruling func(*hunt.Case, string) error) (*wire.HuntFinding, error) {
	if !isFinding(id) {
		return nil, errUnknown
	}
	t, err := s.update(ctx, caller, id, func(t *tx) error {
		if err := cmp.Or(caller.Require(thread.RoleAdmin), ruling(t.Case, caller.Slug)); err != nil {
			return err
		}
		t.Advance()
		return nil
	})
	if err != nil {
		return nil, err
	}
	return showFinding(caller, t.Finding, t.repo, t.Roster), nil
}
