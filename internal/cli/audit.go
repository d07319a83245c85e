package cli

import (
	"context"

	"github.com/conclave/conclave/internal/render"
)

type auditCmd struct {
	Verify auditVerifyCmd `cmd:"" help:"Check every hash chain. Exits 1 if any is broken."`
}

type auditVerifyCmd struct{ remote }

func (cmd *auditVerifyCmd) Run(ctx context.Context, out *console) error {
	c, err := cmd.connect()
	if err != nil {
		return err
	}
	audit, err := c.Audit(ctx)
	if err != nil {
		return err
	}
	intact := len(audit.Broken) == 0
	return answer(intact, cmd.print(out, audit, func() {
		if intact {
			out.line("%s The record is intact: %s in %s.", green("✓"), render.Count(audit.Events, "event"), render.Count(audit.Chains, "chain"))
			return
		}
		var rows [][]any
		for _, link := range audit.Broken {
			rows = append(rows, []any{link.Chain, link.Seq, link.Problem})
		}
		out.table([]string{"CHAIN", "EVENT", "PROBLEM"}, rows)
		out.line("\n%s The record is broken in %d of %s. Compare them with a backup.", red("✗"), len(rows), render.Count(audit.Chains, "chain"))
	}))
}
