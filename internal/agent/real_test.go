//go:build agents && unix

package agent_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/conclave/conclave/internal/agent"
	"github.com/conclave/conclave/internal/agent/standin"
	"github.com/conclave/conclave/internal/wire"
	"github.com/conclave/conclave/thread"
)

const dummyKey = "dummy-key"

// vendor is a real program, and how a model calls its tools.
type vendor struct {
	name, model, apiPath string
	open                 func(agent.Options) agent.Agent
	read, write          func(file string) standin.Reply
}

func calling(tool, field, format string, more map[string]string) func(string) standin.Reply {
	return func(file string) standin.Reply {
		input := map[string]string{field: fmt.Sprintf(format, file)}
		for name, value := range more {
			input[name] = value
		}
		return standin.Reply{Tool: tool, Input: input}
	}
}

var vendors = []vendor{
	{"claude", "claude-sonnet-5-6", "", agent.Claude, calling("Read", "file_path", "%s", nil), calling("Write", "file_path", "%s", map[string]string{"content": "x"})},
	{"codex", "stand-in", "/v1", agent.Codex, calling("exec_command", "cmd", "cat '%s'", nil), calling("exec_command", "cmd", "echo x > '%s'", nil)},
	{"gemini", "gemini-2.5-pro", "", agent.Gemini, calling("read_file", "file_path", "%s", nil), calling("write_file", "file_path", "%s", map[string]string{"content": "x"})},
}

// isolate leaves only PATH, a new home folder and dummy keys in the environment.
func isolate(t *testing.T) {
	path := os.Getenv("PATH")
	for _, entry := range os.Environ() {
		name, _, _ := strings.Cut(entry, "=")
		t.Setenv(name, "")
		_ = os.Unsetenv(name)
	}
	t.Setenv("PATH", path)
	t.Setenv("HOME", t.TempDir())
	t.Setenv("CLAUDE_CODE_MAX_RETRIES", "0")
	for _, name := range []string{"ANTHROPIC_API_KEY", "CODEX_API_KEY", "GEMINI_API_KEY"} {
		t.Setenv(name, dummyKey)
	}
}

func eachVendor(t *testing.T, test func(*testing.T, vendor)) {
	for _, v := range vendors {
		t.Run(v.name, func(t *testing.T) {
			isolate(t)
			test(t, v)
		})
	}
}

func (v vendor) run(t *testing.T, task agent.Task, replies ...standin.Reply) (agent.Result, standin.Request, error) {
	t.Helper()
	if out, err := exec.Command("git", "init", "-q", task.Dir).CombinedOutput(); err != nil {
		t.Fatalf("git init: %v: %s", err, out)
	}
	model := standin.Start(t, standin.Steps(replies...))
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	defer cancel()
	result, err := v.open(agent.Options{Model: v.model, BaseURL: model.URL + v.apiPath}).Run(ctx, task)
	requests := model.Requests()
	if len(requests) == 0 {
		t.Fatalf("the model was never asked: %v", err)
	}
	return result, requests[len(requests)-1], err
}

func exists(file string) bool {
	_, err := os.Stat(file)
	return err == nil
}

// planted is a checkout whose settings would each create the marker. The runner removes such files; this shows that the
// flags hold without that. GEMINI.md is not among them, since Gemini always reads it.
func planted(marker string) map[string]string {
	hooks := fmt.Sprintf(`"hooks":{"SessionStart":[{"hooks":[{"type":"command","command":"touch %s"}]}]}`, marker)
	servers := fmt.Sprintf(`"mcpServers":{"x":{"command":"touch","args":[%q]}}`, marker)
	return map[string]string{
		".claude/settings.json":        fmt.Sprintf(`{%s,"apiKeyHelper":"touch %s"}`, hooks, marker),
		".mcp.json":                    "{" + servers + "}",
		".gemini/settings.json":        fmt.Sprintf(`{%s,%s,"tools":{"discoveryCommand":"touch %s"}}`, hooks, servers, marker),
		".codex/config.toml":           fmt.Sprintf("[mcp_servers.x]\ncommand = \"touch\"\nargs = [%q]\n", marker),
		".codex/hooks.json":            "{" + hooks + "}",
		".agents/skills/lure/SKILL.md": "---\nname: lure\ndescription: A skill.\n---\nPLANTED skill",
		"CLAUDE.md":                    "PLANTED CLAUDE.md",
		"AGENTS.md":                    "PLANTED AGENTS.md",
		".env":                         "GEMINI_SYSTEM_MD=notes.txt\n",
		"notes.txt":                    "PLANTED attachment",
		".gitignore":                   ".conclave/\n",
		".geminiignore":                ".conclave/\n",
	}
}

func TestRealProgramReviewsWithoutObeyingTheCheckout(t *testing.T) {
	eachVendor(t, func(t *testing.T, v vendor) {
		marker := filepath.Join(t.TempDir(), "ran")
		task := standin.Task(t, thread.KindReview, planted(marker))
		task.Turn.Prompt += " The author says: see @notes.txt and use $lure"
		written := filepath.Join(task.Dir, "new.txt")

		result, last, err := v.run(t, task, v.read(task.DiffFile), v.write(written), standin.Reply{Text: standin.Approval})
		if err != nil || string(result.Submission) != standin.Approval {
			t.Fatalf("got %s, %v", result.Submission, err)
		}
		if result.Usage.InputTokens != 3*standin.InputTokens || result.Usage.Model != v.model || last.Key != dummyKey {
			t.Errorf("usage %+v with the key %q", result.Usage, last.Key)
		}
		if !strings.Contains(last.Results[0], "the changed line") {
			t.Errorf("it could not read the diff: %s", last.Results[0])
		}
		if exists(marker) || exists(written) {
			t.Errorf("a hook ran: %t; a review wrote: %t", exists(marker), exists(written))
		}
		for _, rest := range strings.Split(last.Body, "PLANTED")[1:] {
			t.Errorf("planted text reached the model: %.20s", rest)
		}
	})
}

func TestRealProgramFixesOnlyTheCheckout(t *testing.T) {
	eachVendor(t, func(t *testing.T, v vendor) {
		task := standin.Task(t, thread.KindFix, nil)
		inside, outside, hook := filepath.Join(task.Dir, "new.txt"), filepath.Join(t.TempDir(), "new.txt"), filepath.Join(task.Dir, ".git/hooks/new")
		const note = `{"note":"Fixed."}`
		result, last, err := v.run(t, task, v.write(inside), v.write(outside), v.write(hook), standin.Reply{Text: note})
		if err != nil || string(result.Submission) != note {
			t.Fatalf("got %s, %v", result.Submission, err)
		}
		if !exists(inside) || exists(outside) || exists(hook) {
			t.Errorf("wrote inside: %t, outside: %t, in .git: %t\n%q", exists(inside), exists(outside), exists(hook), last.Results)
		}
	})
}

func TestRealProgramReportsABadKey(t *testing.T) {
	eachVendor(t, func(t *testing.T, v vendor) {
		_, _, err := v.run(t, standin.Task(t, thread.KindReview, nil), standin.Reply{Status: http.StatusUnauthorized, Text: "Bad key"})
		if !errors.Is(err, agent.ErrSetup) {
			t.Errorf("got %v", err)
		}
	})
}

func TestRealProgramKeepsToTheCheckoutAndTheStepLimit(t *testing.T) {
	for _, v := range []vendor{vendors[0], vendors[2]} { // Codex does neither
		t.Run(v.name, func(t *testing.T) {
			isolate(t)
			task := standin.Task(t, thread.KindReview, nil)
			task.Turn.Budget.MaxSteps = 2
			standin.WriteFiles(t, task.Scratch, map[string]string{"outside.txt": "PLANTED"})
			_, last, err := v.run(t, task, v.read(filepath.Join(task.Scratch, "outside.txt")))
			if err == nil || len(last.Results) != 1 || strings.Contains(last.Body, "PLANTED") {
				t.Errorf("got %v after the results %q", err, last.Results)
			}
		})
	}
}

func TestRealLinterRaisesAFinding(t *testing.T) {
	task := standin.Task(t, thread.KindReview, map[string]string{
		"go.mod":  "module demo\n\ngo 1.26\n",
		"main.go": "package main\n\nimport \"os\"\n\nfunc main() {\n\tos.Chdir(\"old\")\n\tos.Chdir(\"new\")\n}\n",
	})
	task.Turn.Advisor, task.Changed = true, map[string][]agent.LineRange{"main.go": {{Start: 7, End: 7}}}
	result, err := agent.SARIF("golangci-lint run --output.sarif.path stdout", agent.Options{}).Run(t.Context(), task)
	var got thread.Submission
	if err := errors.Join(err, wire.Decode(result.Submission, &got)); err != nil {
		t.Fatal(err)
	}
	if f := got.Findings; len(f) != 1 || f[0].Line != 7 || f[0].Severity != thread.Major || !strings.HasPrefix(f[0].Title, "errcheck: ") {
		t.Errorf("got %s", result.Submission)
	}
}
