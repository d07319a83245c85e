package agent

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"

	"github.com/conclave/conclave/thread"
)

// Gemini is the installed Gemini CLI, with its own login.
func Gemini(o Options) Agent { return &Backend{Name: "gemini", Options: o, Ask: o.askGemini} }

// geminiAuthExit is its exit code when it has no way to log in.
const geminiAuthExit = 41

func (o Options) askGemini(ctx context.Context, q Question) (string, thread.Usage, error) {
	schema, err := json.Marshal(q.Schema)
	if err != nil {
		return "", thread.Usage{}, fmt.Errorf("write the schema: %w", err)
	}
	notice, err := foldDiffs(q.Task)
	if err != nil {
		return "", thread.Usage{}, err
	}
	baseURL := cmp.Or(o.BaseURL, os.Getenv("GOOGLE_GEMINI_BASE_URL"))
	home, policyFile, err := writeGeminiHome(q, baseURL != "") // it takes a base URL only with a key
	if err != nil {
		return "", thread.Usage{}, err
	}
	env := append(o.environment(q.Task, geminiEnv), "GEMINI_CLI_HOME="+home)
	if baseURL != "" {
		env = append(env, "GOOGLE_GEMINI_BASE_URL="+baseURL)
	}
	args := []string{"gemini", "-o", "json", "--skip-trust", "--policy", policyFile}
	if o.Model != "" {
		args = append(args, "-m", o.Model)
	}
	prompt := withoutMentions(q.Prompt) + notice + "\nEnd with your answer alone: one JSON object that fits this schema.\n" + string(schema) + "\n"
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
