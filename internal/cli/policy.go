package cli

import (
	"cmp"
	"fmt"
	"io"
	"os"

	"github.com/conclave/conclave/internal/policy"
	"github.com/conclave/conclave/internal/render"
	"github.com/conclave/conclave/thread"
)

type policyCmd struct {
	Check policyCheckCmd `cmd:"" help:"Say whether a policy file is valid, and what it asks for. Exits 1 if it is not."`
}

type policyCheckCmd struct {
	File string `arg:"" optional:"" help:"The file; .github/conclave.yml unless given."`
	output
}

func (cmd *policyCheckCmd) Run(out *console) error {
	name := cmp.Or(cmd.File, policy.Path)
	file, err := os.Open(name)
	if err != nil {
		return fmt.Errorf("read the policy: %w", err)
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, thread.MaxPolicyBytes+1))
	if err != nil {
		return fmt.Errorf("read the policy: %w", err)
	}
	p, err := policy.Parse(thread.DefaultPolicy(), content)
	result := struct {
		File    string `json:"file"`
		Valid   bool   `json:"valid"`
		Problem string `json:"problem,omitempty"`
	}{File: name, Valid: err == nil}
	if err != nil {
		result.Problem = err.Error()
	}
	return answer(result.Valid, cmd.print(out, result, func() {
		if !result.Valid {
			out.line("%s %s: %s", red("✗"), name, result.Problem)
			return
		}
		out.line("%s %s is valid: quorum %d, blocking from %s up, %s, %s.", green("✓"), name, p.Quorum, p.BlockOn,
			render.Count(len(p.Paths), "path rule"), render.Count(len(p.Authors), "author rule"))
	}))
}
