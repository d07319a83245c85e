//go:build unix

package agent_test

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/conclave/conclave/internal/agent"
	"github.com/conclave/conclave/internal/agent/standin"
	"github.com/conclave/conclave/thread"
)

const approve = "echo '" + standin.Approval + "'"

func TestACommandsOutcome(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		name, command, want string
		usage               thread.Usage
	}{
		{"an answer", approve, standin.Approval, thread.Usage{}},
		{"an answer in prose", "echo Done:; " + approve, standin.Approval, thread.Usage{}},
		{"usage and a link", `echo '{"verdict":"approve","verdict_url":"https://example.com","usage":{"model":"m","cost_usd":2}}'`,
			`{"verdict":"approve","verdict_url":"https://example.com"}`, thread.Usage{Model: "m", CostUSD: 2}},
		{"usage of a failed run", `echo '{"verdict":"approve","usage":{"cost_usd":2}}'; echo broke >&2; exit 3`, "failed: the command: exit status 3: broke", thread.Usage{CostUSD: 2}},
		{"a negative cost", `echo '{"verdict":"approve","usage":{"cost_usd":-2}}'`, "failed: the command: read its usage", thread.Usage{}},
		{"silence", "true", "failed: the command: the answer is empty", thread.Usage{}},
		{"its input echoed", "cat", "failed: the command: the answer holds no readable submission", thread.Usage{}},
		{"a signal", approve + "; kill -9 $$", "failed: the command: signal: killed", thread.Usage{}},
		{"a spent quota", "exit 75", "pause 1h", thread.Usage{}},
		{"endless output", approve + "; yes", "failed: the command: stopped: it wrote more than 64 MB", thread.Usage{}},
		{"a long log", "yes | head -c 1000000 >&2; " + approve, standin.Approval, thread.Usage{}},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			task := standin.Task(t, thread.KindReview, nil)
			task.Turn.Prompt = strings.Repeat("More than a pipe holds. ", 10_000)
			result, err := agent.Exec(c.command, agent.Options{}).Run(t.Context(), task)
			if got := describe(result, err); !strings.HasPrefix(got, c.want) || result.Usage != c.usage {
				t.Errorf("got %s with %+v", got, result.Usage)
			}
		})
	}
}

func TestWhatACommandIsGiven(t *testing.T) {
	t.Setenv("PATH", ".::"+os.Getenv("PATH"))
	t.Setenv("CONCLAVE_TOKEN", "withheld")
	t.Setenv("GITHUB_TOKEN", "withheld")
	t.Setenv("GOOGLE_APPLICATION_CREDENTIALS", "withheld")
	t.Setenv("ALIAS", thread.TokenPrefix+"withheld_"+strings.Repeat("A", 26))
	t.Setenv("GOFLAGS", "-mod=mod")
	t.Setenv("ANTHROPIC_API_KEY", "withheld")
	t.Setenv("CODEX_API_KEY", "withheld")
	t.Setenv("GEMINI_API_KEY", "withheld")
	t.Setenv("OPENAI_API_KEY", "model-key")
	task := standin.Task(t, thread.KindReview, map[string]string{"cat": "#!/bin/sh\necho from the checkout\n"})
	task.Refusal, task.Previous = "vote on F1", []byte(standin.Approval)
	const command = `cat >turn; cat "$CONCLAVE_DIFF" >diff; env >environment; ` + approve
	if _, err := agent.Exec(command, agent.Options{PassEnv: []string{"ALIAS", "OPENAI_API_KEY"}}).Run(t.Context(), task); err != nil {
		t.Fatal(err)
	}
	file := func(name string) string { return readFile(t, filepath.Join(task.Dir, name)) }
	var turn struct {
		ID, Prompt, Refusal string
		Previous            json.RawMessage `json:"previous_submission"`
	}
	if err := json.Unmarshal([]byte(file("turn")), &turn); err != nil || turn.ID != task.Turn.ID || turn.Refusal != task.Refusal ||
		!strings.Contains(turn.Prompt, task.Refusal) || string(turn.Previous) != standin.Approval {
		t.Errorf("the turn is %+v, %v", turn, err)
	}
	if file("diff") != file(standin.DiffPath) {
		t.Errorf("the diff is %q", file("diff"))
	}
	if env := file("environment"); strings.Contains(env, "withheld") || !strings.Contains(env, "GOFLAGS=") || !strings.Contains(env, "model-key") {
		t.Error("the command's environment is not the allow-list")
	}
	task.Turn.Advisor = true
	_, _ = agent.SARIF("env >environment", agent.Options{}).Run(t.Context(), task)
	if env := file("environment"); strings.Contains(env, "model-key") || !strings.Contains(env, "GOFLAGS=") {
		t.Error("the linter's environment is not the allow-list")
	}
}

// The child holds a named pipe open, so the pipe's end is its death.
func TestNothingOutlivesTheTurn(t *testing.T) {
	t.Parallel()
	const child = `sh -c 'exec 3>alive; echo >ready; exec sleep 60' & read _ <ready; `
	cases := map[string]string{"after an answer": child + approve, "when cancelled": "trap '' TERM; " + child + "sleep 600"}
	if _, err := exec.LookPath("setsid"); err == nil && runtime.GOOS == "linux" {
		cases["a daemon"] = "setsid " + child + approve
	}
	for name, command := range cases {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			task := standin.Task(t, thread.KindReview, nil)
			alive := filepath.Join(task.Dir, "alive")
			if err := errors.Join(syscall.Mkfifo(alive, 0o600), syscall.Mkfifo(filepath.Join(task.Dir, "ready"), 0o600)); err != nil {
				t.Fatal(err)
			}
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			ended := make(chan error, 1)
			go func() {
				_, err := agent.Exec(command, agent.Options{}).Run(ctx, task)
				ended <- err
			}()
			pipe, err := os.Open(alive)
			if err != nil {
				t.Fatal(err)
			}
			defer pipe.Close()
			var want error
			if name == "when cancelled" {
				cancel()
				want = context.Canceled
			}
			_ = pipe.SetReadDeadline(time.Now().Add(30 * time.Second)) // where a named pipe takes one
			if _, err := io.ReadAll(pipe); err != nil {
				t.Error(err)
			}
			if err := <-ended; !errors.Is(err, want) {
				t.Errorf("got %v", err)
			}
		})
	}
}
