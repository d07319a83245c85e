package builtin_test

import (
	"math"
	"strings"
	"testing"

	"github.com/conclave/conclave/internal/agent"
	"github.com/conclave/conclave/internal/agent/builtin"
	"github.com/conclave/conclave/internal/agent/standin"
)

func TestNew(t *testing.T) {
	dir := t.TempDir()
	standin.WriteFiles(t, dir, map[string]string{"claude": "", "codex": ""})
	t.Setenv("PATH", dir)
	for _, name := range []string{"ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL", "OPENAI_API_KEY", "OPENAI_BASE_URL"} {
		t.Setenv(name, "")
	}
	for _, c := range []struct {
		name    string
		options agent.Options
		refusal string
		cost    bool
	}{
		{name: "claude", cost: true},
		{name: "codex"},
		{name: "codex", options: agent.Options{Prices: agent.Prices{Input: 1}}, cost: true},
		{name: "openai", options: agent.Options{Model: "m", BaseURL: "http://127.0.0.1:1/v1"}},
		{name: "gemini", refusal: "gemini is not on the PATH"},
		{name: "openai", refusal: "OPENAI_API_KEY"},
		{name: "anthropic", options: agent.Options{BaseURL: "http://127.0.0.1:1"}},
		{name: "anthropic", options: agent.Options{Model: "m"}, refusal: "ANTHROPIC_API_KEY"},
		{name: "clod", refusal: `no agent "clod"`},
		{name: "claude", options: agent.Options{BaseURL: "localhost:80"}, refusal: "base URL"},
		{name: "claude", options: agent.Options{TurnUSD: math.NaN()}, refusal: "zero or more"},
		{name: "claude", options: agent.Options{PassEnv: []string{"conclave_token"}}, refusal: "never passed"},
	} {
		a, err := builtin.New(c.name, c.options)
		if (err != nil) != (c.refusal != "") || err != nil && !strings.Contains(err.Error(), c.refusal) || agent.ReportsCost(a) != c.cost {
			t.Errorf("%s with %+v: got %v, reporting cost: %t", c.name, c.options, err, agent.ReportsCost(a))
		}
	}
}
