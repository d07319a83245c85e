package cli

import "context"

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
			out.line("%s The record is intact: %s in %s.", green("✓"), count(audit.Events, "event"), count(audit.Chains, "chain"))
			return
		}
		var rows [][]any
		for _, link := range audit.Broken {
			rows = append(rows, []any{link.Chain, link.Seq, link.Problem})
		}
		out.table([]string{"CHAIN", "EVENT", "PROBLEM"}, rows)
		out.line("\n%s The record is broken in %d of %s. Compare them with a backup.", red("✗"), len(rows), count(audit.Chains, "chain"))
	}))
}
