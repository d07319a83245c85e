package cli

import (
	"context"
	"log/slog"
	"os"
	"runtime/debug"

	"github.com/conclave/conclave/app"
)

// gcPercent is twice Go's: the live heap is small, and at 100 a busy server spends a sixth of its time collecting.
const gcPercent = 200

type serveCmd struct{ app.Settings }

func (cmd *serveCmd) Run(ctx context.Context, out *console, version buildVersion) error {
	cfg, err := cmd.Load(os.Getenv)
	if err != nil {
		return err
	}
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(gcPercent)
	}
	log := slog.New(slog.NewJSONHandler(out.aside.w, &slog.HandlerOptions{Level: cfg.LogLevel}))
	server, err := app.New(ctx, cfg, string(version), log)
	if err != nil {
		return err
	}
	if server.NewAdminToken != "" {
		out.line("The admin token, shown only this once: %s", server.NewAdminToken)
	}
	return server.Run(ctx)
}
