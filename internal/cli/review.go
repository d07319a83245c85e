package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/conclave/conclave/internal/agent"
	"github.com/conclave/conclave/internal/local"
	"github.com/conclave/conclave/internal/render"
	"github.com/conclave/conclave/internal/runner"
	"github.com/conclave/conclave/thread"
)

type reviewCmd struct {
	Base string `arg:"" optional:"" help:"The branch or commit to compare with; the default branch unless given."`

	Agent   []string      `sep:"none" placeholder:"[FAMILY=]NAME[:MODEL]" help:"A reviewer: claude, codex, gemini, anthropic or openai. Repeat it for each; those on the PATH unless given."`
	Exec    []string      `sep:"none" placeholder:"CMD" help:"A reviewer that is a shell command: the turn's JSON in, a submission's out."`
	SARIF   []string      `sep:"none" name:"sarif" placeholder:"CMD" help:"An advisor that is a shell command and prints SARIF."`
	Dir     string        `short:"C" default:"." type:"existingdir" help:"Review the repository that holds this folder."`
	Timeout time.Duration `default:"45m" help:"How long each turn may take."`
	agentFlags
	output
}

func (cmd *reviewCmd) Run(ctx context.Context, out *console) error {
	cache, err := cmd.prepare()
	if err != nil {
		return err
	}
	reviewers, err := cmd.reviewers()
	if err != nil {
		return err
	}
	var total thread.Usage
	started, width := time.Now(), 0
	for _, r := range reviewers {
		width = max(width, len(r.Name))
	}
	review := local.Review{
		Dir: cmd.Dir, Base: cmd.Base, Cache: cache, Reviewers: reviewers, Budget: cmd.Timeout,
		Started: func(plan local.Plan) { printPlan(out.aside, plan) },
		Report: func(p runner.Progress) {
			total.Add(p.Usage)
			out.aside.line("  %s  %s%s", bold(fmt.Sprintf("%-*s", width, p.Harness)), stepWords(&p), stepCost(&p))
		},
	}
	t, err := review.Run(ctx)
	if t == nil {
		return err
	}
	printing := cmd.print(out, t, func() {
		printFindings(out, t)
		printSettled(out, t)
		if err == nil {
			printVerdict(out, t)
			out.aside.line("  %s", dim(render.Count(len(t.Reviews), "review")+" in "+span(time.Since(started))+spent(&total)))
		}
	})
	return cmp.Or(err, answer(isGreen(t), printing))
}

func printPlan(out *console, plan local.Plan) {
	change := render.Count(plan.Files, "file")
	if plan.Uncommitted {
		change += ", uncommitted changes included"
	}
	out.line("Reviewing %s against %s: %s.", bold(plan.Branch), bold(plan.Base), change)
	switch {
	case plan.Alone:
		out.line("%s", yellow("There is only one family of reviewers, so the quorum is 1 and nobody checks its findings. Add another with --agent."))
	case plan.Quorum == 0:
		out.line("The policy asks for no review of these files.")
	}
	out.line("")
}

var familyPrefix = regexp.MustCompile(`^([a-z0-9-]{1,39})=`)

// reviewers names each after what it is, with a number from the second of a kind. Each is a family unless it names one.
func (cmd *reviewCmd) reviewers() ([]local.Reviewer, error) {
	specs := cmd.Agent
	if len(specs)+len(cmd.Exec) == 0 {
		specs = agent.Installed()
	}
	if len(specs)+len(cmd.Exec) == 0 {
		return nil, errors.New("there is no reviewer: none of claude, codex and gemini is on the PATH; install one, or name one with --agent or --exec")
	}
	var reviewers []local.Reviewer
	seen := map[string]int{}
	add := func(name, family string, a agent.Agent, advisor bool) {
		if seen[name]++; seen[name] > 1 {
			name = fmt.Sprintf("%s-%d", name, seen[name])
		}
		reviewers = append(reviewers, local.Reviewer{Name: name, Family: cmp.Or(family, name), Agent: a, Advisor: advisor})
	}
	for _, spec := range specs {
		prefix := familyPrefix.FindString(spec)
		name, a, err := cmd.builtin(spec[len(prefix):])
		if err != nil {
			return nil, err
		}
		add(name, strings.TrimSuffix(prefix, "="), a, false)
	}
	for _, command := range cmd.Exec {
		add("exec", "", agent.Exec(command, cmd.options()), false)
	}
	for _, command := range cmd.SARIF {
		add("sarif", "", agent.SARIF(command, cmd.options()), true)
	}
	return reviewers, nil
}
