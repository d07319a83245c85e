package agent

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/conclave/conclave/internal/wire"
	"github.com/conclave/conclave/thread"
)

// quotaExit is how a command says that its quota is spent: EX_TEMPFAIL of sysexits.h.
const quotaExit = 75

// Exec is a shell command that reads the turn's JSON and writes a submission's.
func Exec(command string, o Options) Agent { return execAgent{command, o} }

type execAgent struct {
	command string
	options Options
}

// execInput is the turn, with the first attempt on a retry.
type execInput struct {
	wire.Turn
	Refusal  string          `json:"refusal,omitempty"`
	Previous json.RawMessage `json:"previous_submission,omitempty"`
}

// ReportsCost trusts the command to fill in its usage.
func (execAgent) ReportsCost() bool { return true }

func (e execAgent) Run(ctx context.Context, task Task) (Result, error) {
	result, err := e.run(ctx, task)
	if err != nil {
		return Result{Usage: result.Usage}, fmt.Errorf("the command: %w", err)
	}
	return result, nil
}

func (e execAgent) run(ctx context.Context, task Task) (result Result, err error) {
	input := execInput{Turn: *task.Turn, Refusal: task.Refusal, Previous: task.Previous}
	input.Prompt = instructions(task)
	stdin, err := json.Marshal(input)
	if err != nil {
		return result, fmt.Errorf("write the turn: %w", err)
	}
	env := e.options.environment(task, toolchainEnv)
	out, err := shell(e.command, task, env, string(stdin)+"\n").run(ctx)
	if err != nil {
		return result, err
	}
	found, err := readAnswer(string(out.stdout), task.Turn.Kind)
	if err == nil {
		result.Usage, err = found.usage()
		result.Usage = e.options.complete(result.Usage)
	}
	switch {
	case out.state.ExitCode() == quotaExit:
		return result, &QuotaError{RetryAfter: quotaPause, Detail: excerpt(string(out.stderr))}
	case !out.state.Success():
		return result, out.failure()
	case err != nil:
		return result, err
	}
	result.Submission, err = found.submission("usage")
	return result, err
}

func (a answer) usage() (thread.Usage, error) {
	var usage thread.Usage
	err := wire.Decode(a["usage"], &usage)
	if err == nil {
		err = usage.Check()
	}
	if err != nil {
		return thread.Usage{}, fmt.Errorf("read its usage: %w", err)
	}
	return usage, nil
}

// shell is an operator's command. What an author wrote reaches it only as data.
func shell(command string, t Task, env []string, stdin string) process {
	env = append(env, "CONCLAVE_DIFF="+t.DiffFile, "CONCLAVE_SINCE_DIFF="+t.SinceFile)
	return process{args: []string{"sh", "-c", command}, dir: t.Dir, env: env, stdin: stdin}
}
