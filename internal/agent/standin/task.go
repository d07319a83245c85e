package standin

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/conclave/conclave/internal/agent"
	"github.com/conclave/conclave/internal/wire"
	"github.com/conclave/conclave/thread"
)

// Approval is a review that finds nothing.
const Approval = `{"stance":"independent","verdict":"approve"}`

// DiffPath is where Task puts a review's diff, unless the files hold one.
const DiffPath = ".conclave/change.diff"

// Task is a turn of ten steps in a new folder that holds the given files.
func Task(tb testing.TB, kind thread.Kind, files map[string]string) agent.Task {
	tb.Helper()
	turn := wire.NewTurn(&thread.Turn{ID: "turn-1", Kind: kind, MaxSteps: 10}, "acme/shop")
	turn.Prompt = "Do this turn."
	task := agent.Task{Turn: turn, Dir: tb.TempDir(), Scratch: tb.TempDir()}
	if kind == thread.KindReview {
		task.DiffFile = filepath.Join(task.Dir, DiffPath)
		WriteFiles(tb, task.Dir, map[string]string{DiffPath: "+the changed line\n"})
	}
	WriteFiles(tb, task.Dir, files)
	return task
}

// WriteFiles makes executable files, by slash-separated path, and the folders that they need.
func WriteFiles(tb testing.TB, dir string, files map[string]string) {
	tb.Helper()
	for name, content := range files {
		file := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
			tb.Fatal(err)
		}
		if err := os.WriteFile(file, []byte(content), 0o700); err != nil { //nolint:gosec // some are fake programs
			tb.Fatal(err)
		}
	}
}
