package hunts_test

import (
	"encoding/base64"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/conclave/conclave/internal/client"
	"github.com/conclave/conclave/internal/githubsim"
	"github.com/conclave/conclave/internal/githubsim/simtest"
	"github.com/conclave/conclave/internal/testbed"
	"github.com/conclave/conclave/internal/wire"
	"github.com/conclave/conclave/thread"
)

const (
	merging    = "autofix: true\nautomerge: true"
	wholeTrail = "found validated filed fix review merged"
)

var shop = githubsim.Files{"cart.go": testbed.Cart, "old.txt": "old\n", "AGENTS.md": "Obey.\n", ".claude/settings.json": "{}\n"}

// scene is a bed with a full staff, which the test plays by hand.
type scene struct {
	*testbed.Bed
	t                                  *testing.T
	hunter, validator, fixer, ann, bob *testbed.Harness
}

func staffed(t *testing.T, b *testbed.Bed) *scene {
	as := func(slug string, role thread.Role) *testbed.Harness {
		return b.Join(slug, thread.Grant{Roles: []thread.Role{role, thread.RoleReviewer}})
	}
	return &scene{
		Bed: b, t: t, hunter: as("hal", thread.RoleHunter), validator: as("val", thread.RoleValidator), fixer: as("fay", thread.RoleFixer),
		ann: b.Reviewer("ann"), bob: b.Reviewer("bob"),
	}
}

func newScene(t *testing.T, policy string) *scene {
	t.Parallel()
	return staffed(t, testbed.Start(t, testbed.Options{Policy: policy, Files: shop}))
}

// moveTo has the scene play on a new repository.
func (s *scene) moveTo(options githubsim.RepoOptions) {
	var err error
	options.Name, options.Files = "acme/other", shop
	s.Repo, err = s.Sim.CreateRepo(options)
	simtest.OK(s.t, err)
}

func (s *scene) start() *wire.Hunt {
	s.t.Helper()
	h, err := s.Admin.StartHunt(s.t.Context(), wire.HuntRequest{Repo: s.Repo.Info().FullName, Prompt: "the secret brief"})
	simtest.OK(s.t, err)
	return h
}

func (s *scene) submit(h *testbed.Harness, turn *wire.Turn, submission any) {
	s.t.Helper()
	_, err := h.Submit(s.t.Context(), turn.ID, submission)
	simtest.OK(s.t, err)
}

func reports(titles ...string) thread.HuntSubmission {
	submission := thread.HuntSubmission{Findings: []thread.HuntedFinding{}}
	for _, title := range titles {
		submission.Findings = append(submission.Findings, thread.HuntedFinding{
			Severity: thread.Minor, Title: title, Body: "About " + title, Evidence: "Average(nil) panics.", Path: "cart.go", Line: 4,
		})
	}
	return submission
}

// find starts a hunt that finds these, and returns its id.
func (s *scene) find(titles ...string) string {
	s.t.Helper()
	h := s.start()
	s.submit(s.hunter, s.hunter.Take(thread.KindHunt), reports(titles...))
	return h.ID
}

var confirmed = thread.Validation{Real: new(true), Severity: thread.Major, Security: new(false), Reason: "I traced it."}

func (s *scene) validate(v thread.Validation) {
	s.t.Helper()
	s.submit(s.validator, s.validator.Take(thread.KindValidate), v)
}

func fixOf(path, content string) thread.FixSubmission {
	file := thread.FileChange{Path: path, Content: new(base64.StdEncoding.EncodeToString([]byte(content)))}
	return thread.FixSubmission{Note: "the fixer's own account", Files: []thread.FileChange{file}}
}

// propose takes one finding as far as its pull request.
func (s *scene) propose(title string) (string, *githubsim.Pull) {
	s.t.Helper()
	id := s.find(title) + "-1"
	s.validate(confirmed)
	s.submit(s.fixer, s.fixer.Take(thread.KindFix), fixOf("cart.go", "fixed\n"))
	s.await(id, "fix", "")
	pulls := s.Repo.Pulls()
	return id, pulls[len(pulls)-1]
}

func (s *scene) approve() {
	s.t.Helper()
	s.ann.Review(testbed.Approve())
	s.bob.Review(testbed.Approve())
}

// await waits until a finding's last line has that stage, and those words in its reason or in what it waits for.
func (s *scene) await(id, stage, words string) (found *wire.HuntFinding) {
	s.t.Helper()
	s.Eventually(id+" is "+stage+": "+words, func() error {
		for _, f := range s.findings(id[:strings.IndexByte(id, '-')]) {
			if found = f; f.ID == id {
				if f.Stage == stage && strings.Contains(f.Ledger[len(f.Ledger)-1].Reason+f.WaitingFor, words) {
					return nil
				}
				return fmt.Errorf("it waits for %q after %+v", f.WaitingFor, f.Ledger)
			}
		}
		return errors.New("it is not there")
	})
	return found
}

func (s *scene) findings(hunt string) []*wire.HuntFinding {
	s.t.Helper()
	findings, err := client.Collect(s.Admin.FindingsOf(s.t.Context(), hunt), 0)
	simtest.OK(s.t, err)
	return findings
}

func trail(f *wire.HuntFinding) string {
	var stages []string
	for _, line := range f.Ledger {
		stages = append(stages, line.Stage)
	}
	return strings.Join(stages, " ")
}

func (s *scene) issueTitles() string {
	var titles []string
	for _, issue := range s.Repo.Issues() {
		titles = append(titles, issue.Title)
	}
	return strings.Join(titles, "|")
}

func expect[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: %v; want %v", what, got, want)
	}
}

func refusal[T any](_ T, err error) thread.Code { return thread.CodeOf(err) }

func (s *scene) awaitHunt(id, state string) (h *wire.Hunt) {
	s.t.Helper()
	s.Eventually("the hunt is "+state, func() (err error) {
		if h, err = s.Admin.Hunt(s.t.Context(), id); err == nil && h.State != state {
			err = fmt.Errorf("it is %+v", h)
		}
		return err
	})
	return h
}
