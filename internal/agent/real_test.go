//go:build agents && unix

package agent_test

import (
	"context"
	"errors"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/conclave/conclave/internal/agent"
	"github.com/conclave/conclave/internal/agent/standin"
	"github.com/conclave/conclave/thread"
)

type vendor struct{ standin.Vendor }

func eachVendor(t *testing.T, test func(*testing.T, vendor)) {
	for _, v := range standin.Vendors {
		t.Run(v.Name, func(t *testing.T) {
			standin.Isolate(t)
			test(t, vendor{v})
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
	result, err := programs[v.Name](agent.Options{Model: v.Model, BaseURL: model.URL + v.APIPath}).Run(ctx, task)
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

// The runner removes planted settings; this shows that the flags hold without that, but for GEMINI.md, which Gemini
// always reads.
func TestRealProgramReviewsWithoutObeyingTheCheckout(t *testing.T) {
	eachVendor(t, func(t *testing.T, v vendor) {
		marker := filepath.Join(t.TempDir(), "ran")
		task := standin.Task(t, thread.KindReview, standin.Planted(marker))
		standin.WriteFiles(t, task.Dir, map[string]string{standin.DiffPath: "+" + strings.Repeat(" ", 3000) + "the changed line\n"})
		task.Turn.Prompt += " The author says: see @notes.txt and use $lure"
		written := filepath.Join(task.Dir, "new.txt")

		result, last, err := v.run(t, task, v.Read(task.DiffFile), v.Write(written), standin.Reply{Text: standin.Approval})
		if err != nil || string(result.Submission) != standin.Approval {
			t.Fatalf("got %s, %v", result.Submission, err)
		}
		if result.Usage.InputTokens != 3*standin.InputTokens || result.Usage.Model != v.Model || last.Key != standin.DummyKey {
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
		result, last, err := v.run(t, task, v.Write(inside), v.Write(outside), v.Write(hook), standin.Reply{Text: note})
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
	for _, v := range []vendor{{standin.Vendors[0]}, {standin.Vendors[2]}} { // Codex does neither
		t.Run(v.Name, func(t *testing.T) {
			standin.Isolate(t)
			task := standin.Task(t, thread.KindReview, nil)
			task.Turn.Budget.MaxSteps = 2
			standin.WriteFiles(t, task.Scratch, map[string]string{"outside.txt": "PLANTED"})
			_, last, err := v.run(t, task, v.Read(filepath.Join(task.Scratch, "outside.txt")))
			if err == nil || len(last.Results) != 1 || strings.Contains(last.Body, "PLANTED") {
				t.Errorf("got %v after the results %q", err, last.Results)
			}
		})
	}
}
