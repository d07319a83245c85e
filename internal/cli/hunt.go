package cli

import (
	"context"
	"time"

	"github.com/conclave/conclave/internal/client"
	"github.com/conclave/conclave/internal/hunt"
	"github.com/conclave/conclave/internal/wire"
	"github.com/conclave/conclave/thread"
)

type huntCmd struct {
	Repo      string `arg:"" name:"owner/repo" help:"The repository, whose default branch is searched."`
	Prompt    string `arg:"" name:"what" help:"What to look for."`
	Autofix   *bool  `negatable:"" help:"Open a pull request that fixes each issue filed. The policy decides unless given."`
	Automerge *bool  `negatable:"" help:"Merge each fix that passes its review. The policy decides unless given."`
	Watch     bool   `help:"Show each finding move through its stages, until the hunt is done."`
	remote
}

func (cmd *huntCmd) Run(ctx context.Context, out *console) error {
	c, err := cmd.connect()
	if err != nil {
		return err
	}
	h, err := c.StartHunt(ctx, wire.HuntRequest{Repo: cmd.Repo, Prompt: cmd.Prompt, Autofix: cmd.Autofix, Automerge: cmd.Automerge})
	if err != nil {
		return err
	}
	if !cmd.Watch {
		return cmd.print(out, h, func() {
			printStart(out, h)
			out.line("%s", dim("See what it finds with `conclave report "+h.ID+"`."))
		})
	}
	w := &huntWatcher{client: c, out: out, shown: map[string]int{}, told: map[string]bool{}}
	if cmd.JSON {
		w.out = out.aside
	}
	printStart(w.out, h)
	r, err := w.watch(ctx, h.ID)
	if err != nil {
		return err
	}
	return answer(r.Hunt.State == string(hunt.Done) && r.Stages[string(hunt.Error)] == 0, cmd.print(out, r, func() {
		out.line("")
		r.printCounts(out)
	}))
}

func printStart(out *console, h *wire.Hunt) {
	then := "file issues"
	if h.Automerge {
		then = "file issues, fix them, and merge the fixes that pass review"
	} else if h.Autofix {
		then = "file issues and propose fixes"
	}
	out.line("Hunt %s of %s at %s has started. It will %s.", bold(h.ID), h.Repo, thread.Short(h.HeadSHA), then)
}

type huntWatcher struct {
	client *client.Client
	out    *console
	shown  map[string]int  // ledger lines, by finding
	told   map[string]bool // what was waited for
}

// watch prints each new ledger line, and returns the report once nothing moves without a person.
func (w *huntWatcher) watch(ctx context.Context, id string) (*report, error) {
	news, stop := signals(ctx, w.client, func(e client.FeedEvent) bool { return e.Hunt == id })
	defer stop()
	for {
		r, err := huntReport(ctx, w.client, id)
		if err == nil {
			if w.tell(r); r.Hunt.State == string(hunt.Done) || r.Hunt.State == string(hunt.Failed) {
				return r, nil
			}
		} else if !client.Transient(err) {
			return nil, err
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-news:
		case <-time.After(waitPoll):
		}
	}
}

func (w *huntWatcher) tell(r *report) {
	waits := []string{r.Hunt.WaitingFor}
	for _, f := range r.Findings {
		for _, line := range f.Ledger[min(w.shown[f.ID], len(f.Ledger)):] {
			w.out.line("%s %s %s", stageWord(line.Stage), bold(thread.Clip(f.Title, listedTitle)), dim(lineDetail(line)))
		}
		w.shown[f.ID], waits = len(f.Ledger), append(waits, f.WaitingFor)
	}
	for _, waiting := range waits {
		if waiting != "" && !w.told[waiting] {
			w.told[waiting] = true
			w.out.line("%s", dim("Waiting for "+waiting+"."))
		}
	}
}

type findingCmd struct {
	Retry   retryCmd          `cmd:"" help:"Take a finding that is an error back to the step that failed."`
	Release releaseCmd        `cmd:"" help:"Let a held security finding be filed in public."`
	Dismiss dismissFindingCmd `cmd:"" help:"Take a finding off the list of those that need a person."`
}

// oneFinding is the argument and flags of a command on one hunted finding.
type oneFinding struct {
	ID string `arg:"" help:"The finding's id, as conclave report shows it."`
	remote
}

func (cmd *oneFinding) rule(ctx context.Context, out *console, ruling func(*client.Client, context.Context, string) (*wire.HuntFinding, error)) error {
	c, err := cmd.connect()
	if err != nil {
		return err
	}
	f, err := ruling(c, ctx, cmd.ID)
	if err != nil {
		return err
	}
	return cmd.print(out, f, func() { printTrail(out, f) })
}

type (
	retryCmd   struct{ oneFinding }
	releaseCmd struct{ oneFinding }

	dismissFindingCmd struct {
		oneFinding
		Reason string `arg:"" help:"Why it needs nobody now."`
	}
)

func (cmd *retryCmd) Run(ctx context.Context, out *console) error {
	return cmd.rule(ctx, out, (*client.Client).RetryFinding)
}

func (cmd *releaseCmd) Run(ctx context.Context, out *console) error {
	return cmd.rule(ctx, out, (*client.Client).ReleaseFinding)
}

func (cmd *dismissFindingCmd) Run(ctx context.Context, out *console) error {
	return cmd.rule(ctx, out, func(c *client.Client, ctx context.Context, id string) (*wire.HuntFinding, error) {
		return c.DismissFinding(ctx, id, cmd.Reason)
	})
}
