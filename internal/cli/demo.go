package cli

import (
	"context"
	"log/slog"

	"github.com/conclave/conclave/internal/demo"
)

type demoCmd struct {
	Once   bool   `help:"Exit when the story ends."`
	Listen string `default:"127.0.0.1:0" help:"The server's address; any free port unless given."`
}

func (cmd *demoCmd) Run(ctx context.Context, out *console, version buildVersion) error {
	log := slog.New(slog.NewTextHandler(out.aside.w, &slog.HandlerOptions{Level: slog.LevelError}))
	return demo.Run(ctx, demo.Options{Once: cmd.Once, Listen: cmd.Listen, Version: string(version), Out: out.w, Log: log})
}
