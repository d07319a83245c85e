package cli

import (
	"context"

	"github.com/conclave/conclave/internal/client"
	"github.com/conclave/conclave/internal/wire"
	"github.com/conclave/conclave/thread"
)

// rule makes a maintainer's decision on the pull request, and prints what it did and where the thread then stands.
func (p *pull) rule(ctx context.Context, out *console, did string, decide func(c *client.Client, id string) (*wire.Thread, error)) error {
	c, t, err := p.open(ctx)
	if err != nil {
		return err
	}
	if t, err = decide(c, t.ID); err != nil {
		return err
	}
	return p.print(out, t, func() {
		out.line("%s %s at %s.", did, pullName(t), thread.Short(t.HeadSHA))
		printVerdict(out, t)
	})
}

type dismissCmd struct {
	pull
	Finding string `arg:"" help:"The finding, such as F1."`
	Reason  string `arg:"" help:"Why it does not matter."`
}

func (cmd *dismissCmd) Run(ctx context.Context, out *console) error {
	return cmd.rule(ctx, out, "Dismissed "+cmd.Finding+" on", func(c *client.Client, id string) (*wire.Thread, error) {
		return c.Dismiss(ctx, id, cmd.Finding, wire.DismissRequest{Reason: cmd.Reason})
	})
}

type ruling struct {
	pull
	SHA    string `arg:"" name:"sha" help:"The head that you have looked at, so that a later push cannot inherit your decision."`
	Reason string `arg:"" help:"Why, for the record."`
}

type overrideCmd struct{ ruling }

func (cmd *overrideCmd) Run(ctx context.Context, out *console) error {
	return cmd.rule(ctx, out, "Overrode the review of", func(c *client.Client, id string) (*wire.Thread, error) {
		return c.Override(ctx, id, wire.RulingRequest{HeadSHA: cmd.SHA, Reason: cmd.Reason})
	})
}

type restartCmd struct{ ruling }

func (cmd *restartCmd) Run(ctx context.Context, out *console) error {
	return cmd.rule(ctx, out, "Started a fresh round on", func(c *client.Client, id string) (*wire.Thread, error) {
		return c.Restart(ctx, id, wire.RulingRequest{HeadSHA: cmd.SHA, Reason: cmd.Reason})
	})
}
