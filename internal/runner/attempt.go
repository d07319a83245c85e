package runner

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/conclave/conclave/internal/agent"
	"github.com/conclave/conclave/internal/checkout"
	"github.com/conclave/conclave/internal/wire"
	"github.com/conclave/conclave/thread"
)

// Attempt is an agent's work on one turn, from the checkout to a submission that is accepted.
type Attempt struct {
	Agent  agent.Agent
	Turn   *wire.Turn
	Mirror *checkout.Mirror // has the turn's head and base
	Since  string           // an earlier head that the mirror has and the agent has reviewed, or ""
	Submit func(submission json.RawMessage) error
	Report func(step Step, detail string)

	Usage thread.Usage // what Run has spent, whether or not it succeeded
}

// correctable are the refusals that are about the submission, and leave the turn live.
var correctable = []thread.Code{
	thread.Invalid, thread.VotesMissing, thread.ObjectionNeedsFinding, thread.ApprovalContradictsFinding,
	thread.FixNeedsNewHead, thread.SecretBlocked, thread.PathForbidden, thread.TooLarge,
}

// Run gives a refused submission back to the agent once. It returns nil only if a submission was accepted.
func (a *Attempt) Run(ctx context.Context) error {
	tree, err := a.Mirror.Checkout(ctx, a.Turn.HeadSHA)
	if err != nil {
		return err
	}
	defer tree.Close()
	task, err := a.task(ctx, tree)
	if err != nil {
		return err
	}
	a.Report(Working, "")
	for {
		result, err := a.Agent.Run(ctx, task)
		a.Usage.Add(result.Usage)
		if err != nil {
			return err
		}
		submission, err := a.complete(ctx, tree, result.Submission)
		if err == nil {
			err = a.Submit(submission)
		}
		refusal, _ := errors.AsType[*thread.Refusal](err)
		if refusal == nil || !slices.Contains(correctable, refusal.Code) {
			return err
		}
		if task.Refusal != "" {
			return fmt.Errorf("the agent's answer was refused twice: %w", refusal)
		}
		task.Previous, task.Refusal = result.Submission, refusal.Error()
		a.Report(Correcting, task.Refusal)
	}
}

func (a *Attempt) task(ctx context.Context, tree *checkout.Tree) (task agent.Task, err error) {
	task = agent.Task{Turn: a.Turn, Dir: tree.Dir, Scratch: tree.Scratch}
	if a.Turn.Kind != thread.KindReview {
		return task, nil
	}
	if task.DiffFile, err = tree.WriteDiff(ctx, a.Turn.BaseSHA, "change.diff"); err != nil {
		return task, err
	}
	if a.Since != "" {
		if task.SinceFile, err = tree.WriteDiff(ctx, a.Since, "since-last-review.diff"); err != nil {
			return task, err
		}
	}
	task.Changed, err = checkout.ChangedLines(task.DiffFile)
	return task, err
}

// complete adds what the harness knows to the agent's answer: the cost, and a fix's files unless it lists its own.
// Unknown fields are kept, for the rules to refuse by name.
func (a *Attempt) complete(ctx context.Context, tree *checkout.Tree, answer []byte) (json.RawMessage, error) {
	var fields map[string]json.RawMessage
	if err := wire.Decode(answer, &fields); err != nil {
		return nil, err
	}
	if fields == nil {
		return nil, thread.Invalidf("the answer", "must be a JSON object")
	}
	if a.Usage != (thread.Usage{}) {
		usage, err := json.Marshal(a.Usage)
		if err != nil {
			return nil, err
		}
		fields["usage"] = usage
	}
	var listed []json.RawMessage
	if _ = json.Unmarshal(fields["files"], &listed); a.Turn.Kind == thread.KindFix && len(listed) == 0 {
		files, err := tree.Changes(ctx)
		if err != nil {
			return nil, err
		}
		if fields["files"], err = json.Marshal(files); err != nil {
			return nil, err
		}
	}
	return json.Marshal(fields)
}
