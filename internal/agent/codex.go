package agent

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"

	"github.com/conclave/conclave/thread"
)

// Codex is the installed Codex, with its own login. It has no limit on steps or spending: only the prompt names one.
func Codex(o Options) Agent { return &Backend{Name: "codex", Options: o, Ask: o.askCodex} }

var codexSettings = []string{
	"approval_policy=never",
	"project_doc_max_bytes=0",
	"skills.include_instructions=false",
	"web_search=disabled",
	"shell_environment_policy.inherit=core", // or its commands see the API key
	"sandbox_workspace_write.exclude_slash_tmp=true",
	"analytics.enabled=false",
}

func (o Options) askCodex(ctx context.Context, q Question) (string, thread.Usage, error) {
	schemaFile := filepath.Join(q.Scratch, "codex-schema.json")
	if err := writeJSON(schemaFile, Strict(q.Schema)); err != nil {
		return "", thread.Usage{}, err
	}
	sandbox := "read-only"
	if q.MayEdit() {
		sandbox = "workspace-write"
	}
	args := []string{
		"codex", "exec", "--json", "--output-schema", schemaFile, "-s", sandbox,
		"--ephemeral", "--ignore-user-config", "--ignore-rules", "--skip-git-repo-check",
	}
	for _, setting := range codexSettings {
		args = append(args, "-c", setting)
	}
	if baseURL := cmp.Or(o.BaseURL, os.Getenv("OPENAI_BASE_URL")); baseURL != "" {
		key := "CODEX_API_KEY"
		if os.Getenv(key) == "" && os.Getenv("OPENAI_API_KEY") != "" {
			key = "OPENAI_API_KEY"
		}
		provider := fmt.Sprintf(`model_providers.conclave={name="conclave",base_url=%q,env_key=%q,wire_api="responses"}`, baseURL, key)
		args = append(args, "-c", "model_provider=conclave", "-c", provider)
	}
	if o.Model != "" {
		args = append(args, "-m", o.Model)
	}
	out, err := process{args: append(args, "-"), dir: q.Dir, env: o.environment(q.Task, codexEnv), stdin: withoutMentions(q.Prompt)}.run(ctx)
	if err != nil {
		return "", thread.Usage{}, err
	}
	return readCodex(out)
}

func writeJSON(file string, v any) error {
	data, err := json.Marshal(v)
	if err == nil {
		err = os.WriteFile(file, data, 0o600)
	}
	if err != nil {
		return fmt.Errorf("write %s: %w", filepath.Base(file), err)
	}
	return nil
}

type codexEvent struct {
	Type  string `json:"type"`
	Item  struct{ Type, Text string }
	Error struct{ Message string }
	Usage struct {
		Input  int64 `json:"input_tokens"`
		Output int64 `json:"output_tokens"`
	}
}

// readCodex takes the last message of a turn that completed. Events of the type "error" also occur in good runs.
func readCodex(out outcome) (text string, usage thread.Usage, err error) {
	completed := false
	for line := range bytes.Lines(bytes.TrimSpace(out.stdout)) {
		var event codexEvent
		if json.Unmarshal(line, &event) != nil {
			return "", usage, out.unreadable() // it may have been the last message
		}
		switch {
		case event.Type == "turn.failed":
			return "", usage, ProviderError(0, event.Error.Message, 0)
		case event.Type == "turn.completed":
			usage.InputTokens += event.Usage.Input
			usage.OutputTokens += event.Usage.Output
			completed = true
		case event.Type == "item.completed" && event.Item.Type == "agent_message":
			text, completed = event.Item.Text, false
		}
	}
	if !completed {
		return "", usage, out.unreadable()
	}
	return text, usage, out.failure()
}
