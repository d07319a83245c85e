package sdk_test

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/conclave/conclave/internal/agent"
	"github.com/conclave/conclave/internal/agent/sdk"
	"github.com/conclave/conclave/internal/agent/standin"
	"github.com/conclave/conclave/thread"
)

func TestMain(m *testing.M) {
	os.Clearenv() // no real key or proxy
	os.Exit(m.Run())
}

// run does a turn against a script, and returns the last request too.
type run func(agent.Task, agent.Options, standin.Script) (agent.Result, standin.Request, error)

func eachVendor(t *testing.T, test func(*testing.T, run)) {
	t.Parallel()
	for name, v := range map[string]struct {
		open func(agent.Options) (agent.Agent, error)
		path string
	}{"anthropic": {sdk.Anthropic, ""}, "openai": {sdk.OpenAI, "/v1"}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, func(task agent.Task, o agent.Options, script standin.Script) (agent.Result, standin.Request, error) {
				model := standin.Start(t, script)
				o.Model, o.BaseURL = "m", model.URL+v.path
				a, err := v.open(o)
				if err != nil {
					t.Fatal(err)
				}
				result, err := a.Run(t.Context(), task)
				requests := model.Requests()
				if len(requests) == 0 {
					t.Fatalf("the model was never asked: %v", err)
				}
				return result, requests[len(requests)-1], err
			})
		})
	}
}

type input = map[string]any

type use struct {
	tool  string
	input input
	want  string
}

// useTools has the model make some calls and then answer.
func useTools(t *testing.T, run run, task agent.Task, answer string, uses ...use) (agent.Result, standin.Request) {
	t.Helper()
	var replies []standin.Reply
	for _, u := range uses {
		replies = append(replies, standin.Reply{Tool: u.tool, Input: u.input})
	}
	task.Turn.Budget.MaxSteps = len(uses) + 1
	result, last, err := run(task, agent.Options{Prices: agent.Prices{Input: 1, Output: 20}}, standin.Steps(append(replies, standin.Reply{Text: answer})...))
	if err != nil || string(result.Submission) != answer {
		t.Fatalf("got %s, %v", result.Submission, err)
	}
	for i, u := range uses {
		if !strings.Contains(last.Results[i], u.want) {
			t.Errorf("%s %v: got %.300s", u.tool, u.input, last.Results[i])
		}
	}
	return result, last
}

func TestAReviewReadsListsAndSearches(t *testing.T) {
	eachVendor(t, func(t *testing.T, run run) {
		task := standin.Task(t, thread.KindReview, map[string]string{
			"pkg/café \"x\".go": "one\r\ntwo\nthree", "logo.png": "two\x00", "many.txt": strings.Repeat("again\n", 500), "min.js": strings.Repeat("x", 300<<10),
		})
		result, last := useTools(t, run, task, standin.Approval,
			use{"list", input{"path": nil}, `min.js\npkg/\n`},
			use{"read", input{"path": "pkg/café \"x\".go", "line": 2, "count": 1}, `2\ttwo\n[There is more: read on from line 3.]`},
			use{"search", input{"pattern": "^(one|two)$"}, `.go:2: two\n[Binary or large files not searched: 1.]`},
			use{"search", input{"pattern": "again"}, `many.txt:200: again\n[There are more`},
			use{"search", input{"pattern": "("}, "Error: error parsing regexp"},
			use{"read", input{"path": "min.js"}, "longer than 256 KB"},
			use{"read", input{"path": "pkg"}, "not a file"},
			use{"read", input{"file": "a"}, "is not a field"},
			use{"write", input{"path": "a", "content": "a"}, "there is no tool"})
		if want := (thread.Usage{Model: "m", InputTokens: 10_000, OutputTokens: 500, CostUSD: 0.02}); result.Usage != want {
			t.Errorf("used %+v", result.Usage)
		}
		if !slices.Equal(last.Tools, []string{"read", "list", "search", "submit"}) || !strings.Contains(last.Body, "the changed line") || !strings.Contains(last.Body, "your last step") {
			t.Errorf("offered %v, or sent no diff or no warning", last.Tools)
		}
	})
}

func TestAFixEditsOnlyTheCheckout(t *testing.T) {
	eachVendor(t, func(t *testing.T, run run) {
		task := standin.Task(t, thread.KindFix, map[string]string{"a.txt": "one two two", "old.txt": "", ".git/config": "private"})
		standin.WriteFiles(t, task.Scratch, map[string]string{"outside": "private"})
		if err := os.Symlink(task.Scratch, filepath.Join(task.Dir, "link")); err != nil {
			t.Fatal(err)
		}
		useTools(t, run, task, `{"note":"Mended."}`,
			use{"write", input{"path": "new/b.txt", "content": "b"}, "Done"},
			use{"replace", input{"path": "a.txt", "old": "one", "new": "1"}, "Done"},
			use{"replace", input{"path": "a.txt", "old": "two", "new": "2"}, "occurs 2 times"},
			use{"delete", input{"path": "old.txt"}, "Done"},
			use{"read", input{"path": filepath.Join(task.Scratch, "outside")}, "stay inside"},
			use{"read", input{"path": "../outside"}, "stay inside"},
			use{"read", input{"path": "link/outside"}, "escapes"},
			use{"write", input{"path": "link/outside", "content": "x"}, "Error"},
			use{"write", input{"path": "new/../.GIT/hooks/x", "content": "x"}, "out of bounds"},
			use{"search", input{"pattern": "private"}, "No match"})
		got := map[string]string{"outside": ""}
		err := fs.WalkDir(os.DirFS(task.Dir), ".", func(name string, entry fs.DirEntry, err error) error {
			if err == nil && entry.Type().IsRegular() {
				got[name] = read(t, task.Dir, name)
			}
			return err
		})
		got["outside"] = read(t, task.Scratch, "outside")
		if diff := cmp.Diff(map[string]string{"a.txt": "1 two two", "new/b.txt": "b", ".git/config": "private", "outside": "private"}, got); diff != "" || err != nil {
			t.Error(diff, err)
		}
	})
}

func read(t *testing.T, dir, name string) string {
	data, err := os.ReadFile(filepath.Join(dir, name))
	if err != nil {
		t.Error(err)
	}
	return string(data)
}

func TestALongDiffMustBeReadWhole(t *testing.T) {
	eachVendor(t, func(t *testing.T, run run) {
		task := standin.Task(t, thread.KindReview, map[string]string{standin.DiffPath: strings.Repeat("+"+strings.Repeat("x", 999)+"\n", 100)})
		approve := standin.Reply{Text: standin.Approval}
		readFrom := func(line int) standin.Reply {
			return standin.Reply{Tool: "read", Input: input{"path": standin.DiffPath, "line": line}}
		}
		for name, script := range map[string]standin.Script{
			"not at all": standin.Steps(approve), "with a gap": standin.Steps(readFrom(67), approve), "in prose": standin.Answer("So: " + standin.Approval),
		} {
			if _, _, err := run(task, agent.Options{}, script); err == nil || !strings.Contains(err.Error(), "did not read the diff from line 66") {
				t.Errorf("%s: got %v", name, err)
			}
		}
		if result, _, err := run(task, agent.Options{}, standin.Steps(approve, readFrom(66), approve)); err != nil || string(result.Submission) != standin.Approval {
			t.Errorf("after a reminder: got %s, %v", result.Submission, err)
		}
	})
}

func TestAnAnswerInTextIsRead(t *testing.T) {
	eachVendor(t, func(t *testing.T, run run) {
		result, _, err := run(standin.Task(t, thread.KindReview, nil), agent.Options{}, standin.Answer("```json\n"+standin.Approval+"\n```"))
		if err != nil || string(result.Submission) != standin.Approval {
			t.Errorf("got %s, %v", result.Submission, err)
		}
	})
}

func TestAFailedRunIsAnErrorWithItsUsage(t *testing.T) {
	eachVendor(t, func(t *testing.T, run run) {
		list := standin.Reply{Tool: "list", Input: input{}}
		for _, c := range []struct {
			reply standin.Reply
			limit float64
			want  string
			steps int64
		}{
			{standin.Reply{}, 0, "empty", 1},
			{standin.Reply{Text: standin.Approval, CutShort: true}, 0, "did not finish", 1},
			{standin.Reply{Text: `{"verdict":"approve","incomplete":true}`}, 0, "gave up", 1},
			{list, 0, "used up the turn's steps", 10},
			{list, 2.5, "limit of $2.5", 3},
			{standin.Reply{Status: 400, Text: "prompt is too long"}, 0, "prompt is too long", 0},
			{standin.Reply{Status: 401, Text: "no"}, 0, agent.ErrSetup.Error(), 0},
			{standin.Reply{Status: 400, Text: "Your credit balance is too low"}, 0, "out of quota", 0},
		} {
			o := agent.Options{Prices: agent.Prices{Input: 1000}, TurnUSD: c.limit}
			result, _, err := run(standin.Task(t, thread.KindReview, nil), o, standin.Steps(c.reply))
			if err == nil || !strings.Contains(err.Error(), c.want) || result.Submission != nil || result.Usage.InputTokens != c.steps*standin.InputTokens {
				t.Errorf("%s: got %v with %+v", c.want, err, result)
			}
		}
	})
}

func TestALongRateLimitPausesInsteadOfWaiting(t *testing.T) {
	eachVendor(t, func(t *testing.T, run run) {
		_, _, err := run(standin.Task(t, thread.KindHunt, nil), agent.Options{}, standin.Steps(standin.Reply{Status: 429, RetryAfter: 900}))
		if quota, ok := errors.AsType[*agent.QuotaError](err); !ok || quota.RetryAfter != 15*time.Minute {
			t.Errorf("got %v", err)
		}
	})
}
