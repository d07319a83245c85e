package local_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/conclave/conclave/internal/agent"
	"github.com/conclave/conclave/internal/gittest"
	"github.com/conclave/conclave/internal/local"
	"github.com/conclave/conclave/internal/policy"
	"github.com/conclave/conclave/internal/runner"
)

const (
	approve   = `{"stance":"independent","verdict":"approve"}`
	object    = `{"stance":"independent","verdict":"request_changes","findings":[{"severity":"high","title":"Divides by zero"}]}`
	confirm   = `{"stance":"confirm","verdict":"request_changes"}`
	deny      = `{"stance":"deny","verdict":"approve","votes":[{"finding":"F1","vote":"deny","reason":"It is guarded."}]}`
	advise    = `{"stance":"independent","verdict":"comment","findings":[{"severity":"major","title":"Unchecked error"}]}`
	misspelt  = `{"stance":"independent","verdict":"approve","findigns":[]}`
	crash     = "crash"
	loggedOut = "logged out"
)

// script gives its answers in order, and then its last again and again.
type script []string

func (s *script) Run(_ context.Context, task agent.Task) (agent.Result, error) {
	if diff, _ := os.ReadFile(task.DiffFile); !strings.Contains(string(diff), "+uncommitted") {
		return agent.Result{}, fmt.Errorf("the diff is %q", diff)
	}
	answer := (*s)[0]
	if len(*s) > 1 {
		*s = (*s)[1:]
	}
	switch answer {
	case crash:
		return agent.Result{}, errors.New("it crashed")
	case loggedOut:
		return agent.Result{}, agent.ErrSetup
	}
	return agent.Result{Submission: []byte(answer)}, nil
}

func TestReview(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		policy, proposed string
		scripts          []script // of a, b and c
		linter           script
		turns, want      string // a failed turn has a "!"; want is the reason, or part of the error
	}{
		"two approve, and the third is spared":  {scripts: []script{{approve}, {approve}, {crash}}, turns: "a b", want: "consensus"},
		"one alone is a quorum":                 {scripts: []script{{approve}}, turns: "a", want: "consensus"},
		"one alone upholds its finding":         {scripts: []script{{object}}, turns: "a", want: "upheld"},
		"a confirmed finding blocks":            {scripts: []script{{object}, {confirm}}, turns: "a b", want: "upheld"},
		"a finding is taken back":               {scripts: []script{{object, deny}, {deny}}, turns: "a b a", want: "consensus"},
		"a third breaks the tie":                {scripts: []script{{object, confirm}, {deny}, {deny}}, turns: "a b c", want: "consensus"},
		"a refusal goes back once":              {scripts: []script{{misspelt, approve}}, turns: "a", want: "consensus"},
		"a misspelt approval never passes":      {scripts: []script{{misspelt}}, turns: "a! a!", want: "no verdict"},
		"a failure is tried again":              {scripts: []script{{crash, approve}, {approve}}, turns: "a! b a", want: "consensus"},
		"a failure does not lower the quorum":   {scripts: []script{{approve}, {crash}}, turns: "a b! b!", want: "because b failed"},
		"a missing login is not tried again":    {scripts: []script{{loggedOut}, {approve}}, turns: "a! b", want: "because a failed"},
		"the linter goes first":                 {scripts: []script{{confirm}}, linter: script{advise}, turns: "lint a", want: "upheld"},
		"a failed linter is no pass":            {scripts: []script{{approve}}, linter: script{crash}, turns: "lint!", want: "because lint failed"},
		"the policy's quorum is not lowered":    {policy: "quorum: 2", scripts: []script{{approve}}, want: "needs 2 families"},
		"the change cannot set its own policy":  {policy: "quorum: 2", proposed: "quorum: 1", scripts: []script{{approve}, {approve}}, turns: "a b", want: "consensus"},
		"a required family must be there":       {policy: "required_reviewers: [z]", scripts: []script{{approve}}, want: "requires a review by z"},
		"a bad policy is an error":              {policy: "qourum: 1", scripts: []script{{approve}}, want: "is invalid"},
		"what waits on GitHub is left out":      {policy: "trigger: label\nsettle: 1h", scripts: []script{{approve}}, turns: "a", want: "consensus"},
		"files that need no review pass unread": {policy: "paths: [{match: ['*.go'], quorum: 0}]", scripts: []script{{crash}}, want: "consensus"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			repo := gittest.New(t)
			repo.Commit(map[string]string{policy.Path: c.policy})
			repo.Write(map[string]string{"new.go": "uncommitted\n"})
			if c.proposed != "" {
				repo.Git("switch", "-qc", "feature")
				repo.Commit(map[string]string{policy.Path: c.proposed})
			}
			var turns []string
			review := local.Review{Dir: repo.Dir, Cache: t.TempDir(), Budget: time.Minute, Started: func(local.Plan) {}}
			review.Report = func(p runner.Progress) {
				if mark, ends := map[runner.Step]string{runner.Submitted: "", runner.Failed: "!"}[p.Step]; ends {
					turns = append(turns, p.Harness+mark)
				}
			}
			for i := range c.scripts {
				name := string(rune('a' + i))
				review.Reviewers = append(review.Reviewers, local.Reviewer{Name: name, Family: name, Agent: &c.scripts[i]})
			}
			if c.linter != nil {
				review.Reviewers = append(review.Reviewers, local.Reviewer{Name: "lint", Family: "lint", Agent: &c.linter, Advisor: true})
			}
			result, err := review.Run(t.Context())
			got := fmt.Sprint(err)
			if err == nil {
				got = result.Reason
			}
			if order := strings.Join(turns, " "); !strings.Contains(got, c.want) || order != c.turns {
				t.Errorf("got %q after the turns %q; want %q after %q", got, order, c.want, c.turns)
			}
			if left, _ := os.ReadDir(review.Cache); len(left) > 0 {
				t.Errorf("the snapshot is still there: %v", left)
			}
		})
	}
}
