// Package builtin picks a built-in agent by name. It stands apart because it compiles the model SDKs.
package builtin

import (
	"fmt"
	"slices"

	"github.com/conclave/conclave/internal/agent"
	"github.com/conclave/conclave/internal/agent/sdk"
)

// New fails for an unknown name, bad options, and with agent.ErrSetup for a missing program or key.
func New(name string, o agent.Options) (agent.Agent, error) {
	if err := o.Check(); err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	switch name {
	case "anthropic":
		return sdk.Anthropic(o)
	case "openai":
		return sdk.OpenAI(o)
	case "claude":
		return installed(name, agent.Claude(o))
	case "codex":
		return installed(name, agent.Codex(o))
	case "gemini":
		return installed(name, agent.Gemini(o))
	}
	return nil, fmt.Errorf("there is no agent %q; choose claude, codex, gemini, anthropic or openai", name)
}

func installed(name string, a agent.Agent) (agent.Agent, error) {
	if !slices.Contains(agent.Installed(), name) {
		return nil, fmt.Errorf("%w: the program %s is not on the PATH", agent.ErrSetup, name)
	}
	return a, nil
}
