package hunts_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/conclave/conclave/internal/githubsim"
	"github.com/conclave/conclave/internal/githubsim/simtest"
	"github.com/conclave/conclave/internal/testbed"
	"github.com/conclave/conclave/internal/wire"
	"github.com/conclave/conclave/thread"
)

func TestAFixClosesItsOwnIssueAndNoOther(t *testing.T) {
	s := newScene(t, merging)
	_, err := s.Repo.OpenIssue("A bystander", "")
	simtest.OK(t, err)
	id, pull := s.propose("Closes #1, fixes acme/shop#1 and resolves GH-1 for @ann [skip ci]")
	expect(t, "the fixer's claim", refusal(s.fixer.Claim(t.Context(), testbed.ThreadID(pull), wire.ClaimRequest{})), thread.ReviewerNotSeparate)
	turn := s.ann.Take()
	if encoded, _ := wire.Encode(turn); turn.Finding == nil || strings.Contains(string(encoded), "own account") {
		t.Errorf("a reviewer gets %s", encoded)
	}
	s.ann.Finish(turn, testbed.Approve())
	s.bob.Review(testbed.Approve())
	s.await(id, "merged", thread.Short(turn.HeadSHA))
	issues := s.Repo.Issues()
	expect(t, "the issues", issues[0].State+" "+issues[1].State, "open closed")
	if mentions := s.Sim.Mentions(); !slices.Equal(mentions, []string{"#2"}) || strings.Contains(pull.Info().Title, "[skip ci]") {
		t.Errorf("%q mentions %q", pull.Info().Title, mentions)
	}
}

func TestWhatStopsAMerge(t *testing.T) {
	t.Parallel()
	push := func(s *scene, pull *githubsim.Pull) {
		if _, err := pull.Push(githubsim.Write("late.go", "late")); err != nil {
			s.t.Error(err)
		}
	}
	for name, row := range map[string]struct {
		before func(*scene, *githubsim.Pull) (mend func() error)
		words  string
	}{
		"a pending check": {words: "pending checks: ci", before: func(s *scene, pull *githubsim.Pull) func() error {
			simtest.OK(s.t, s.Repo.SetOtherCheck(pull.Head(), "ci", "in_progress"))
			return func() error { return s.Repo.SetOtherCheck(pull.Head(), "ci", "success") }
		}},
		"a failed status": {words: "failed checks: ci", before: func(s *scene, pull *githubsim.Pull) func() error {
			simtest.OK(s.t, s.Repo.SetStatus(pull.Head(), "ci", "failure"))
			return func() error { return s.Repo.SetStatus(pull.Head(), "ci", "success") }
		}},
		"our own check is not published": {words: "own check", before: func(s *scene, pull *githubsim.Pull) func() error {
			simtest.WaitCheck(s.t, pull, "in_progress")
			mend := s.Sim.Fail(githubsim.Fault{Method: "PATCH", Path: "**/check-runs/*", Times: 1000})
			return func() error { mend(); return nil }
		}},
		"a halt at the last moment": {words: "halt", before: func(s *scene, _ *githubsim.Pull) func() error {
			halts := make(chan *thread.Halt, 1)
			s.Sim.Fail(githubsim.Fault{Path: "**/commits/*/status", Do: func() {
				halt, _ := s.Admin.Halt(s.t.Context(), wire.HaltRequest{Reason: "an incident"})
				halts <- halt
			}})
			return func() error { return s.Admin.Resume(s.t.Context(), (<-halts).ID) }
		}},
		"a conflict": {words: "conflict", before: func(s *scene, _ *githubsim.Pull) func() error {
			_, err := s.Repo.Push("", githubsim.Write("cart.go", "rewritten\n"))
			simtest.OK(s.t, err)
			return nil
		}},
		"an unheard push after the review": {words: "a push", before: func(s *scene, pull *githubsim.Pull) func() error {
			s.Sim.SetMode(githubsim.Drop)
			s.Sim.Fail(githubsim.Fault{Path: "**/commits/*/status", Do: func() { push(s, pull) }})
			return nil
		}},
		"an unheard objection after the review": {words: "requested changes", before: func(s *scene, pull *githubsim.Pull) func() error {
			s.Sim.SetMode(githubsim.Drop)
			s.Sim.Fail(githubsim.Fault{Path: "**/commits/*/status", Do: func() {
				if s.Repo.Check(pull.Head()).Passes() {
					_, _ = pull.As(githubsim.Maintainer).RequestChanges("Not like this.") // the ledger shows if it was made
				}
			}, Times: githubsim.Always})
			return nil
		}},
		"a push that races the merge": {words: "a push", before: func(s *scene, pull *githubsim.Pull) func() error {
			s.Sim.Fail(githubsim.Fault{Path: "**/merge", Do: func() { push(s, pull) }})
			return nil
		}},
		"a rule of the branch": {words: "approving review", before: func(s *scene, _ *githubsim.Pull) func() error {
			s.Sim.Fail(githubsim.Fault{Path: "**/merge", Status: 405, Message: "At least 1 approving review is required"})
			return nil
		}},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t, merging)
			id, pull := s.propose("Bug")
			mend := row.before(s, pull)
			s.approve()
			if s.await(id, "review", row.words); pull.Info().State != "open" {
				t.Fatal("the pull request did not stay open")
			}
			if mend != nil {
				simtest.OK(t, mend())
				s.await(id, "merged", "")
			}
		})
	}
}

func TestAFixIsLeftForAPerson(t *testing.T) {
	t.Parallel()
	for words, row := range map[string]struct {
		policy string
		queue  bool
		review func(*scene, *githubsim.Pull)
		needy  bool
	}{
		"automerge is off": {policy: "autofix: true", review: func(s *scene, _ *githubsim.Pull) { s.approve() }},
		"merge queue":      {policy: merging, queue: true, needy: true, review: func(s *scene, _ *githubsim.Pull) { s.approve() }},
		"the review failed": {policy: merging, needy: true, review: func(s *scene, pull *githubsim.Pull) {
			s.ann.Review(testbed.Object(testbed.Bug("It breaks", "cart.go", 1)))
			s.bob.Review(testbed.Object())
			simtest.WaitCheck(s.t, pull, "failure")
		}},
		"overrode": {policy: merging, review: func(s *scene, pull *githubsim.Pull) {
			_, err := s.Admin.Override(s.t.Context(), testbed.ThreadID(pull), wire.RulingRequest{HeadSHA: pull.Head(), Reason: "Urgent."})
			simtest.OK(s.t, err)
		}},
	} {
		t.Run(words, func(t *testing.T) {
			s := newScene(t, row.policy)
			s.moveTo(githubsim.RepoOptions{MergeQueue: row.queue})
			id, pull := s.propose("Bug")
			row.review(s, pull)
			f := s.await(id, "review", words)
			expect(t, "attention", f.Attention, row.needy)
			s.awaitHunt(f.Hunt, "done")
			s.Settle()
			expect(t, "merges", len(s.Sim.Calls("PUT", "**/merge")), 0)
			simtest.OK(t, pull.Merge())
			s.await(id, "merged", "on GitHub")
		})
	}
}

func TestAFixIsReviewedWithoutTheLabel(t *testing.T) {
	s := newScene(t, merging+"\ntrigger: label")
	id, pull := s.propose("Bug")
	expect(t, "the thread", testbed.State(s.Wait(pull, "")), "open/waiting")
	s.approve()
	s.await(id, "merged", "squash-merged")
}
