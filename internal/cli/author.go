package cli

import (
	"cmp"
	"context"
	"crypto/rand"
	"time"

	"github.com/conclave/conclave/internal/wire"
	"github.com/conclave/conclave/thread"
)

type replyCmd struct {
	pull
	Finding string `arg:"" help:"The finding, such as F1."`
	Body    string `arg:"" help:"What the reviewers should know."`
}

func (cmd *replyCmd) Run(ctx context.Context, out *console) error {
	c, t, err := cmd.open(ctx)
	if err != nil {
		return err
	}
	reply, err := c.Reply(ctx, t.ID, cmd.Finding, wire.ReplyRequest{Body: cmd.Body})
	if err != nil {
		return err
	}
	return cmd.print(out, reply, func() { out.line("%s Replied to %s on %s.", green("✓"), cmd.Finding, pullName(t)) })
}

type fixCmd struct {
	pull
	Findings []string `arg:"" help:"The findings, such as F1 F2."`
	Commit   string   `placeholder:"SHA" help:"The pushed commit that fixes them; the pull request's head unless given."`
	Note     string   `placeholder:"TEXT" help:"How it fixes them."`
}

func (cmd *fixCmd) Run(ctx context.Context, out *console) error {
	c, err := cmd.connect()
	if err != nil {
		return err
	}
	t, err := c.Announce(ctx, cmd.PRURL) // the push may be newer than its webhook
	if err != nil {
		return err
	}
	fix, err := c.RecordFix(ctx, t.ID, wire.FixRequest{Commit: cmp.Or(cmd.Commit, t.HeadSHA), FindingIDs: cmd.Findings, Note: cmd.Note})
	if err != nil {
		return err
	}
	return cmd.print(out, fix, func() {
		out.line("%s Recorded that %s fixes %s. The reviewers will vote on it.", green("✓"), thread.Short(fix.Commit), joined(fix.FindingIDs))
	})
}

type placeCmd struct {
	pull
	Harness  string        `arg:"" help:"The reviewer, which must be connected."`
	Key      string        `help:"An idempotency key: repeating the command with it gives the same placement."`
	Budget   time.Duration `placeholder:"DURATION" help:"A shorter time for the turn than the server's."`
	MaxSteps int           `placeholder:"N" help:"How many steps the agent may take."`
}

func (cmd *placeCmd) Run(ctx context.Context, out *console) error {
	c, t, err := cmd.open(ctx)
	if err != nil {
		return err
	}
	placement, err := c.Place(ctx, t.ID, wire.PlacementRequest{
		Harness: cmd.Harness, IdempotencyKey: cmp.Or(cmd.Key, rand.Text()),
		Budget: thread.Budget{WallSeconds: int(cmd.Budget / time.Second), MaxSteps: cmd.MaxSteps},
	})
	if err != nil {
		return err
	}
	return cmd.print(out, placement, func() {
		out.line("%s Placement %s: a review of %s at %s by %s, %s.", green("✓"), placement.ID, pullName(t),
			thread.Short(placement.HeadSHA), bold(placement.Harness), placement.Status)
	})
}
