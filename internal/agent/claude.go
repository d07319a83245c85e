package agent

import (
	"context"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	"github.com/conclave/conclave/thread"
)

// Claude is the installed Claude Code, with its own login.
func Claude(o Options) Agent {
	return &Backend{Name: "claude", Options: o, OwnCost: true, Ask: o.askClaude}
}

func (o Options) askClaude(ctx context.Context, q Question) (string, thread.Usage, error) {
	schema, err := json.Marshal(q.Schema)
	if err != nil {
		return "", thread.Usage{}, fmt.Errorf("write the schema: %w", err)
	}
	// --restricted is what keeps out the checkout's settings and confines the tools; --safe-mode alone does not.
	args := []string{
		"claude", "-p", "--output-format", "json", "--json-schema", string(schema),
		"--restricted", "--safe-mode", "--strict-mcp-config", "--no-session-persistence",
	}
	if q.MayEdit() {
		args = append(args, "--tools", "Read,Grep,Glob,Edit,Write", "--permission-mode", "acceptEdits", "--permission-prompts", "none")
	} else {
		args = append(args, "--tools", "Read,Grep,Glob", "--permission-mode", "dontAsk")
	}
	if o.Model != "" {
		args = append(args, "--model", o.Model)
	}
	if steps := q.Turn.Budget.MaxSteps; steps > 0 {
		args = append(args, "--max-turns", strconv.Itoa(steps))
	}
	if o.TurnUSD > 0 {
		args = append(args, "--max-budget-usd", strconv.FormatFloat(o.TurnUSD, 'f', -1, 64))
	}
	// Left alone, it retries even a bad key for minutes. This comes first, so that the operator's value wins.
	env := append([]string{"CLAUDE_CODE_MAX_RETRIES=4"}, o.environment(q.Task, claudeEnv)...)
	env = append(env, "CLAUDE_CODE_DISABLE_ATTACHMENTS=1", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1")
	if o.BaseURL != "" {
		env = append(env, "ANTHROPIC_BASE_URL="+o.BaseURL)
	}
	out, err := process{args: args, dir: q.Dir, env: env, stdin: withoutMentions(q.Prompt)}.run(ctx)
	if err != nil {
		return "", thread.Usage{}, err
	}
	return readClaude(out)
}

type claudeResult struct {
	Subtype    string          `json:"subtype"`
	IsError    bool            `json:"is_error"`
	Status     int             `json:"api_error_status"`
	Errors     []string        `json:"errors"`
	Result     string          `json:"result"`
	Structured json.RawMessage `json:"structured_output"`
	CostUSD    float64         `json:"total_cost_usd"`
	Models     map[string]struct {
		Input      int64 `json:"inputTokens"`
		CacheRead  int64 `json:"cacheReadInputTokens"`
		CacheWrite int64 `json:"cacheCreationInputTokens"`
		Output     int64 `json:"outputTokens"`
	} `json:"modelUsage"`
}

func readClaude(out outcome) (string, thread.Usage, error) {
	var r claudeResult
	if json.Unmarshal(out.stdout, &r) != nil {
		return "", thread.Usage{}, out.unreadable()
	}
	used := tally{Usage: thread.Usage{CostUSD: r.CostUSD}}
	for name, m := range r.Models {
		used.add(name, m.Input+m.CacheRead+m.CacheWrite, m.Output)
	}
	switch {
	case r.Subtype != "success":
		return "", used.Usage, fmt.Errorf("it stopped early: %s", excerpt(r.Subtype+" "+strings.Join(r.Errors, "; ")))
	case r.IsError: // an API's refusal has the subtype "success"
		return "", used.Usage, ProviderError(r.Status, r.Result, 0)
	case len(r.Structured) > 0 && string(r.Structured) != "null":
		return string(r.Structured), used.Usage, out.failure()
	}
	return r.Result, used.Usage, out.failure()
}
