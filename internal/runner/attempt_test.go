package runner_test

import (
	"context"
	"encoding/json"
	"testing"

	"github.com/conclave/conclave/internal/agent"
	"github.com/conclave/conclave/internal/checkout"
	"github.com/conclave/conclave/internal/githubsim/simtest"
	"github.com/conclave/conclave/internal/gittest"
	"github.com/conclave/conclave/internal/runner"
	"github.com/conclave/conclave/internal/wire"
	"github.com/conclave/conclave/thread"
)

func TestOnlyAFixSubmitsWhatChangedInTheCheckout(t *testing.T) {
	t.Parallel()
	origin := gittest.New(t)
	head := origin.Commit(map[string]string{"a.go": "old", "CLAUDE.md": "rules"})
	workspace, err := checkout.OpenWorkspace(t.Context(), origin.Dir)
	simtest.OK(t, err)
	snapshot, err := workspace.Snapshot(t.Context(), t.TempDir(), "")
	simtest.OK(t, err)
	for _, c := range []struct {
		kind         thread.Kind
		answer, want string
	}{
		{thread.KindHunt, `{"findings":[]}`, `{"findings":[]}`},
		{thread.KindValidate, `{"real":true}`, `{"real":true}`},
		{thread.KindFix, `{"note":"done"}`, `{"files":[{"path":"a.go","content_base64":"bmV3","mode":"100644"}],"note":"done"}`},
		{thread.KindFix, `{"files":[{"path":"a.go","delete":true}]}`, `{"files":[{"path":"a.go","delete":true}]}`},
	} {
		var got string
		attempt := runner.Attempt{
			Turn: &wire.Turn{Kind: c.kind, HeadSHA: head}, Mirror: snapshot.Mirror, Report: func(runner.Step, string) {},
			Agent: fake(func(_ context.Context, task agent.Task) (agent.Result, error) {
				gittest.At(t, task.Dir).Write(map[string]string{"a.go": "new"})
				return agent.Result{Submission: []byte(c.answer)}, nil
			}),
			Submit: func(submission json.RawMessage) error {
				got = string(submission)
				return nil
			},
		}
		if err := attempt.Run(t.Context()); err != nil || got != c.want {
			t.Errorf("%s: submitted %s, %v", c.kind, got, err)
		}
	}
}
