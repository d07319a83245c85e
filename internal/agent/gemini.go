package agent

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/conclave/conclave/thread"
)

// Gemini is the installed Gemini CLI, with its own login.
func Gemini(o Options) Agent { return &Backend{Name: "gemini", Options: o, Ask: o.askGemini} }

// None of its approval modes is read-only: only a policy is.
const geminiPolicy = `[[rule]]
toolName = "*"
decision = "deny"
priority = 900

[[rule]]
toolName = ["read_file", "list_directory", "glob", "grep_search"%s]
decision = "allow"
priority = 950
`

// The checkout's ignore files must not be able to hide a file, or the diff, from its reviewer.
const geminiSettings = `{
  "model": {"maxSessionTurns": %d},
  "context": {"fileFiltering": {"respectGitIgnore": false, "respectGeminiIgnore": false}},
  "hooksConfig": {"enabled": false},
  "skills": {"enabled": false},
  "privacy": {"usageStatisticsEnabled": false},
  "security": {"auth": {%s}}
}`

// geminiAuthExit is its exit code when it has no way to log in.
const geminiAuthExit = 41

func (o Options) askGemini(ctx context.Context, q Question) (string, thread.Usage, error) {
	policyFile, settingsFile := filepath.Join(q.Scratch, "gemini-policy.toml"), filepath.Join(q.Scratch, "gemini-settings.json")
	env := append(o.environment(q.Task, geminiEnv), "GEMINI_CLI_SYSTEM_SETTINGS_PATH="+settingsFile)
	var editTools, auth string
	if q.MayEdit() {
		editTools = `, "replace", "write_file"`
	}
	if baseURL := cmp.Or(o.BaseURL, os.Getenv("GOOGLE_GEMINI_BASE_URL")); baseURL != "" {
		env, auth = append(env, "GOOGLE_GEMINI_BASE_URL="+baseURL), `"selectedType": "gemini-api-key"`
	}
	schema, err := json.Marshal(q.Schema)
	err = errors.Join(err,
		os.WriteFile(policyFile, fmt.Appendf(nil, geminiPolicy, editTools), 0o600),
		os.WriteFile(settingsFile, fmt.Appendf(nil, geminiSettings, cmp.Or(q.Turn.Budget.MaxSteps, -1), auth), 0o600))
	if err != nil {
		return "", thread.Usage{}, fmt.Errorf("write its settings: %w", err)
	}
	args := []string{"gemini", "-o", "json", "--skip-trust", "--policy", policyFile}
	if o.Model != "" {
		args = append(args, "-m", o.Model)
	}
	prompt := withoutMentions(q.Prompt) + "\nEnd with your answer alone: one JSON object that fits this schema.\n" + string(schema) + "\n"
	out, err := process{args: args, dir: q.Dir, env: env, stdin: prompt}.run(ctx)
	if err != nil {
		return "", thread.Usage{}, err
	}
	return readGemini(out)
}

type geminiResult struct {
	Response string
	Error    *struct {
		Message string
		Code    json.RawMessage // an HTTP status, an exit code or a word
	}
	Stats struct {
		Models map[string]struct {
			Tokens struct{ Prompt, Candidates, Thoughts int64 }
		}
	}
}

func readGemini(out outcome) (string, thread.Usage, error) {
	var r geminiResult
	if json.Unmarshal(out.stdout, &r) != nil {
		// A failure ends stderr, after a stack trace, as an object whose brace is the last to start a line.
		last := out.stderr[bytes.LastIndex(out.stderr, []byte("\n{\n"))+1:]
		if json.NewDecoder(bytes.NewReader(last)).Decode(&r) != nil || r.Error == nil {
			return "", thread.Usage{}, out.unreadable()
		}
	}
	var used tally
	for name, m := range r.Stats.Models {
		used.add(name, m.Tokens.Prompt, m.Tokens.Candidates+m.Tokens.Thoughts)
	}
	if r.Error == nil {
		return r.Response, used.Usage, out.failure()
	}
	var code int
	_ = json.Unmarshal(r.Error.Code, &code) // a word is no status
	if code == geminiAuthExit {
		return "", used.Usage, fmt.Errorf("%w: %s", ErrSetup, excerpt(r.Error.Message))
	}
	if code < 400 {
		code = 0
	}
	return "", used.Usage, ProviderError(code, r.Error.Message, 0)
}
