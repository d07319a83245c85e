package cli

import (
	"context"
	"fmt"

	"github.com/conclave/conclave/internal/wire"
)

type announceCmd struct {
	PRURLs []string `arg:"" name:"pr-url" help:"The pull requests' addresses."`
	remote
}

func (cmd *announceCmd) Run(ctx context.Context, out *console) error {
	c, err := cmd.connect()
	if err != nil {
		return err
	}
	var announced wire.Threads
	for _, url := range cmd.PRURLs {
		t, err := c.Announce(ctx, url)
		if err != nil {
			return fmt.Errorf("announce %s: %w", url, err)
		}
		announced.Threads = append(announced.Threads, t)
	}
	return cmd.print(out, announced, func() {
		for _, t := range announced.Threads {
			out.line("%s %s", bold(pullName(t)), standing(t))
		}
	})
}
