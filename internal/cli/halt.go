package cli

import (
	"cmp"
	"context"
	"strings"

	"github.com/conclave/conclave/internal/wire"
	"github.com/conclave/conclave/thread"
)

type haltCmd struct {
	Reason string `arg:"" help:"Why. Harnesses are told."`
	Repo   string `placeholder:"OWNER/NAME" help:"Halt only this repository."`
	remote
}

func (cmd *haltCmd) Run(ctx context.Context, out *console) error {
	c, err := cmd.connect()
	if err != nil {
		return err
	}
	halt, err := c.Halt(ctx, wire.HaltRequest{Repo: cmd.Repo, Reason: cmd.Reason})
	if err != nil {
		return err
	}
	return cmd.print(out, halt, func() {
		out.line("%s Halted %s. To lift it: conclave resume %s", red("■"), haltScope(halt), halt.ID)
	})
}

func haltScope(h *thread.Halt) string { return cmp.Or(h.Repo, "the whole server") }

type resumeCmd struct {
	ID   string `arg:"" optional:"" help:"The halt. Unless given: the halts of --repo, or else those of the whole server."`
	Repo string `placeholder:"OWNER/NAME" help:"Lift this repository's halts."`
	remote
}

func (cmd *resumeCmd) Run(ctx context.Context, out *console) error {
	c, err := cmd.connect()
	if err != nil {
		return err
	}
	inForce, err := c.Halts(ctx)
	if err != nil {
		return err
	}
	result := struct {
		Lifted []thread.Halt `json:"lifted"`
		Halts  []thread.Halt `json:"halts"`
	}{[]thread.Halt{}, []thread.Halt{}}
	for _, h := range inForce.Halts {
		if meant := h.ID == cmd.ID || cmd.ID == "" && strings.EqualFold(h.Repo, cmd.Repo); !meant {
			result.Halts = append(result.Halts, h)
			continue
		}
		if err := c.Resume(ctx, h.ID); err != nil {
			return err
		}
		result.Lifted = append(result.Lifted, h)
	}
	err = cmd.print(out, result, func() {
		if len(result.Lifted) == 0 {
			out.line("No such halt is in force.")
		}
		for _, h := range result.Lifted {
			out.line("%s Lifted the halt of %s (%s).", green("✓"), haltScope(&h), h.Reason)
		}
		for _, h := range result.Halts {
			out.line("%s Still halted: %s (%s, by %s). To lift it: conclave resume %s", red("■"), haltScope(&h), h.Reason, h.By, h.ID)
		}
	})
	return answer(len(result.Lifted) > 0, err)
}
