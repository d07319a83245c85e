package app_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/conclave/conclave/internal/githubsim"
	"github.com/conclave/conclave/internal/githubsim/simtest"
	"github.com/conclave/conclave/internal/testbed"
	"github.com/conclave/conclave/internal/wire"
	"github.com/conclave/conclave/thread"
)

func TestABacklogCostsNothingAndDelaysNobodyUntilItIsTouched(t *testing.T) {
	t.Parallel()
	b := testbed.Prepare(t, testbed.Options{Tune: sweepEverySecond, Policy: `authors: [{login: "dependabot[bot]", quorum: 1}]`})
	b.Sim.Freeze(time.Now().Add(-48 * time.Hour))
	for i := range 400 {
		_, err := b.Repo.PutSynthetic(githubsim.SyntheticPull{Number: i + 1})
		simtest.OK(t, err)
	}
	b.Sim.Freeze(time.Time{})
	b.Restart()
	awaitSweeps(b, 2)
	if n := b.Sim.Counts(); n.Writes > 0 || n.Billed > 10 {
		t.Errorf("starting took %+v", n)
	}

	p := reviewers(b)
	bump := simtest.Open(t, b.Repo.As("dependabot[bot]"), githubsim.PullOptions{Files: githubsim.Files{"go.mod": "1"}})
	b.Settle()
	p[0].Review(testbed.Approve())
	simtest.WaitCheck(t, bump, "success")
	group, err := bump.Enqueue()
	simtest.OK(t, err)
	b.Eventually("the group passes", func() error {
		if run := b.Repo.Check(group.HeadSHA); !run.Passes() {
			return fmt.Errorf("it is %q", run.State())
		}
		return nil
	})

	for number, comment := range map[int]string{1: "Is this still wanted?", 2: "/conclave review"} {
		old := b.Repo.Pull(number)
		_, err := old.Comment(comment)
		simtest.OK(t, err)
		b.Settle()
		p.approve(t, b, old)
		simtest.WaitCheck(t, old, "success")
	}
}

func TestAnOutsidersForkWithAVolunteersAdvice(t *testing.T) {
	t.Parallel()
	b := testbed.Start(t, testbed.Options{})
	p, volunteer := reviewers(b), b.Join("volunteer", thread.Grant{Roles: []thread.Role{thread.RoleAdvisor}})
	pull := simtest.Open(t, b.Repo.As("stranger"), githubsim.PullOptions{Fork: true, Files: githubsim.Files{testbed.CartPath: testbed.Cart}})
	simtest.WaitCheck(t, pull, "action_required")
	for _, login := range []string{"stranger", githubsim.Maintainer} {
		wantNoTurn(t, volunteer, wire.NextRequest{Forks: true})
		_, err := pull.As(login).Comment("/conclave review " + pull.Head())
		simtest.OK(t, err)
		b.Settle()
	}
	wantWords(t, simtest.WaitCheck(t, pull, "in_progress"), "`--forks`")

	advice := testbed.Object(testbed.Bug("A false alarm", testbed.CartPath, 1))
	advice.Verdict = thread.Comment
	volunteer.Review(advice)
	p[0].Review(testbed.Approve(testbed.Vote("F1", thread.Deny)))
	p[1].Review(testbed.Approve())
	simtest.WaitCheck(t, pull, "success")
	b.Settle()
	if posted := pull.ReviewComments(); len(posted) > 0 {
		t.Errorf("the author was told of %+v", posted)
	}
}
