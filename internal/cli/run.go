package cli

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/conclave/conclave/internal/agent"
	"github.com/conclave/conclave/internal/runner"
	"github.com/conclave/conclave/thread"
)

const maxParallel = 64

type runCmd struct {
	Agent string `xor:"agent" placeholder:"NAME" help:"claude, codex, gemini, anthropic or openai."`
	Exec  string `xor:"agent" placeholder:"CMD" help:"A shell command, run in the checkout: the turn's JSON in, a submission's out."`
	SARIF string `xor:"agent" name:"sarif" placeholder:"CMD" help:"A shell command that prints SARIF, as an advisor."`

	Once       bool          `help:"Take one turn, then exit: 1 if it failed."`
	Parallel   int           `default:"1" help:"How many turns to do at once."`
	Kinds      []thread.Kind `placeholder:"KIND" help:"review, hunt, validate or fix; all that the harness's roles allow unless given."`
	Forks      bool          `help:"Also take turns on outsiders' code."`
	DailyTurns int           `placeholder:"N" help:"Stop claiming after this many turns in a day (UTC)."`
	DailyUSD   float64       `name:"daily-usd" placeholder:"USD" help:"Stop claiming once a day (UTC) has cost this much."`
	Lease      time.Duration `default:"5m" help:"How long a turn stays locked if this process dies, or cannot reach the server."`
	agentFlags
	remote
}

func (cmd *runCmd) Run(ctx context.Context, out *console) error {
	cache, err := cmd.prepare()
	if err := cmp.Or(cmd.check(), err); err != nil {
		return err
	}
	a, err := cmd.chooseAgent()
	if err != nil {
		return err
	}
	c, err := cmd.connect()
	if err != nil {
		return err
	}
	r := runner.Runner{
		Client: c, Agent: a, AdvisorOnly: cmd.SARIF != "", Cache: cache, Kinds: cmd.Kinds, Forks: cmd.Forks,
		Parallel: cmd.Parallel, Once: cmd.Once, Lease: cmd.Lease, Daily: runner.Limits{Turns: cmd.DailyTurns, USD: cmd.DailyUSD},
		Report: func(p runner.Progress) { cmd.report(out, &p) },
	}
	if err = r.Run(ctx); errors.Is(err, runner.ErrTurnFailed) {
		return exitNo
	}
	return err
}

func (cmd *runCmd) check() error {
	switch {
	case cmd.Parallel < 1 || cmd.Parallel > maxParallel:
		return thread.Invalidf("--parallel", "must be 1 to %d", maxParallel)
	case cmd.DailyTurns < 0 || !(cmd.DailyUSD >= 0):
		return thread.Invalidf("a daily limit", "must be more than zero, or zero for none")
	case cmd.Lease < time.Second:
		return thread.Invalidf("--lease", "must be 1s or more")
	}
	for flag, command := range map[string]string{"--exec": cmd.Exec, "--sarif": cmd.SARIF} {
		if script := relativeScript(command); script != "" {
			return thread.Invalidf(flag, `would run the pull request's own %s, since it runs in the checkout; give your script's absolute path, or write '"$PWD"/%[1]s' if you mean that file`, script)
		}
	}
	for i := range cmd.Kinds {
		if err := thread.OneOf("--kinds", &cmd.Kinds[i], thread.Kinds); err != nil {
			return err
		}
	}
	return nil
}

func (cmd *runCmd) chooseAgent() (agent.Agent, error) {
	switch {
	case cmd.Exec != "":
		return agent.Exec(cmd.Exec, cmd.options()), nil
	case cmd.SARIF != "":
		return agent.SARIF(cmd.SARIF, cmd.options()), nil
	case cmd.Agent != "":
		_, a, err := cmd.builtin(cmd.Agent)
		return a, err
	}
	return nil, errors.New("say who does the turns, with --agent claude (or codex, gemini, anthropic, openai), --exec or --sarif")
}

func (cmd *runCmd) report(out *console, p *runner.Progress) {
	if cmd.JSON {
		_ = out.json(newProgressLine(p), "") // a closed log must not end the turn
		return
	}
	subject := cmp.Or(p.Harness, "conclave")
	if p.Turn != nil {
		subject = subjectOf(p.Turn)
	}
	out.line("%s %s  %s%s", dim(time.Now().Format(time.TimeOnly)), bold(subject), stepWords(p), stepCost(p))
}
