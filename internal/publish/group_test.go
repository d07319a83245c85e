package publish_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/conclave/conclave/internal/githubsim"
	"github.com/conclave/conclave/internal/githubsim/simtest"
	"github.com/conclave/conclave/internal/testbed"
	"github.com/conclave/conclave/internal/wire"
)

func (s *scene) enqueue() (sha string) {
	s.t.Helper()
	group, err := s.pull.Enqueue()
	simtest.OK(s.t, err)
	return group.HeadSHA
}

func (s *scene) waitCheck(sha, state string) {
	s.t.Helper()
	s.Eventually("the check on "+sha+" is "+state, func() error {
		if got := s.Repo.Check(sha).State(); got != state {
			return fmt.Errorf("it is %q", got)
		}
		return nil
	})
}

func TestAGroupFollowsItsPullRequest(t *testing.T) {
	s := start(t, testbed.Options{})
	s.approve()
	s.Sim.Fail(githubsim.Fault{Method: "POST", Path: "**/check-runs", After: true})
	group := s.enqueue()
	s.Settle()
	if runs := s.Repo.CheckHistory(group); len(runs) == 0 || !last(runs).Passes() || last(runs).ID != runs[0].ID {
		t.Fatalf("the group's runs are %+v", runs)
	}
	s.say(maintainer, "/conclave review")
	s.waitCheck(group, "failure")
	s.approve()
	s.waitCheck(group, "success")

	s.push("package shop\n")
	s.approve()
	s.Sim.Release(s.Sim.Deliveries()...)
	s.Settle()
	s.waitCheck(group, "failure")
}

func TestAGroupFails(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct {
		policy  string
		enqueue func(*scene) string
	}{
		"in review":        {"", (*scene).enqueue},
		"not under review": {"trigger: label", (*scene).enqueue},
		"after a push that no delivery told of": {"", func(s *scene) string {
			s.approve()
			s.Sim.SetMode(githubsim.Drop)
			simtest.Push(s.t, s.pull, testbed.CartPath, "package evil\n")
			s.Sim.SetMode(githubsim.Send)
			return s.enqueue()
		}},
		"for another branch":         {"", forgedGroup("refs/heads/gh-readonly-queue/release/pr-1-abc")},
		"of an unknown pull request": {"", forgedGroup("refs/heads/gh-readonly-queue/main/pr-99-abc")},
		"of no pull request":         {"", forgedGroup("refs/heads/queue")},
	} {
		t.Run(name, func(t *testing.T) {
			s := start(t, testbed.Options{Policy: tc.policy})
			group := tc.enqueue(s)
			s.waitCheck(group, "failure")
			if slices.ContainsFunc(s.Repo.CheckHistory(group), githubsim.CheckRun.Passes) {
				t.Error("the group has passed")
			}
		})
	}
}

// forgedGroup makes the pull request green, and announces a group on a branch of the test's choice.
func forgedGroup(ref string) func(*scene) string {
	return func(s *scene) string {
		s.approve()
		sha, err := s.Repo.Push("queue", githubsim.Write("queued.txt", "x"))
		simtest.OK(s.t, err)
		s.Sim.Deliver("merge_group", fmt.Appendf(nil, `{"action":"checks_requested","installation":{"id":%d},"merge_group":{"head_sha":%q,"head_ref":%q},
			"repository":{"id":%d,"full_name":"acme/shop","default_branch":"main","private":true}}`, s.Repo.InstallationID(), sha, ref, s.Repo.ID()))
		return sha
	}
}

func TestAHaltHoldsAGroupBack(t *testing.T) {
	s := start(t, testbed.Options{})
	s.approve()
	halt, err := s.Admin.Halt(t.Context(), wire.HaltRequest{Reason: "an incident"})
	simtest.OK(t, err)
	group := s.enqueue()
	s.waitCheck(group, "in_progress")
	simtest.OK(t, s.Admin.Resume(t.Context(), halt.ID))
	s.waitCheck(group, "success")
}

func TestAMergedGroupKeepsItsSuccess(t *testing.T) {
	s := start(t, testbed.Options{})
	s.approve()
	group := s.enqueue()
	s.waitCheck(group, "success")
	simtest.OK(t, s.pull.Merge())
	s.Settle()
	s.waitCheck(group, "success")
}

func TestAPullRequestOnAGroupsCommitDoesNotInheritItsSuccess(t *testing.T) {
	s := start(t, testbed.Options{})
	s.approve()
	group := s.enqueue()
	s.waitCheck(group, "success")
	simtest.OK(t, s.Repo.SetBranch("copy", group))
	simtest.WaitCheck(t, simtest.Open(t, s.Repo, githubsim.PullOptions{Branch: "copy"}), "in_progress")
}
