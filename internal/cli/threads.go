package cli

import (
	"context"
	"fmt"

	"github.com/conclave/conclave/internal/client"
	"github.com/conclave/conclave/internal/wire"
	"github.com/conclave/conclave/thread"
)

const listedTitle = 60

type threadsCmd struct {
	Repo      string `placeholder:"OWNER/NAME" help:"Only this repository's."`
	State     string `help:"Only those that are open, changes_requested, escalated, resolved or closed."`
	Claimable bool   `help:"Only those on which this harness could take a turn now."`
	Limit     uint16 `default:"50" help:"The most to list, newest first; 0 for all."`
	remote
}

func (cmd *threadsCmd) Run(ctx context.Context, out *console) error {
	c, err := cmd.connect()
	if err != nil {
		return err
	}
	query := wire.ThreadQuery{Repo: cmd.Repo, State: cmd.State, Claimable: cmd.Claimable}
	threads, err := client.Collect(c.Threads(ctx, query), int(cmd.Limit))
	if err != nil {
		return err
	}
	if len(threads) > 0 && len(threads) == int(cmd.Limit) {
		defer out.aside.line("%s", dim("There may be more; --limit 0 lists all."))
	}
	return cmd.print(out, wire.Threads{Threads: threads}, func() {
		if len(threads) == 0 {
			out.line("No threads match.")
			return
		}
		var rows [][]any
		for _, t := range threads {
			rows = append(rows, []any{
				bold(pullName(t)), standing(t), fmt.Sprintf("%d/%d", len(t.Approvals), t.Quorum), len(t.Gate.Blocking),
				fmt.Sprintf("%d, %s", t.Round, ago(t.RoundStartedAt)), thread.Clip(t.Title, listedTitle),
			})
		}
		out.table([]string{"PULL REQUEST", "STATE", "APPROVALS", "BLOCKING", "ROUND", "TITLE"}, rows)
	})
}

type showCmd struct{ pull }

func (cmd *showCmd) Run(ctx context.Context, out *console) error {
	c, t, err := cmd.open(ctx)
	if err != nil {
		return err
	}
	if t, err = c.Thread(ctx, t.ID); err != nil {
		return err
	}
	return cmd.print(out, t, func() {
		out.line("%s %s", bold(pullName(t)), t.Title)
		out.line("%s", dim(fmt.Sprintf("%s · by %s · %s into %s · round %d", t.PRURL, t.Author, thread.Short(t.HeadSHA), t.BaseRef, t.Round)))
		printReviews(out, t)
		printFindings(out, t)
		printSettled(out, t)
		printVerdict(out, t)
	})
}
