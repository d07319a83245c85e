// Package sdk is the agents that call a model's API themselves: Anthropic and OpenAI, over one tool loop.
//
// The model runs no commands. Its tools reach only the checkout, never .git, and write only in a fix turn. A review
// fails unless every line of the diff was sent to the model.
package sdk

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/conclave/conclave/internal/agent"
	"github.com/conclave/conclave/thread"
)

const (
	// The answer is a tool's input, since many local servers cannot combine tools with a response format.
	submitTool   = "submit"
	defaultSteps = 60
	maxCalls     = 32 // in one step
)

// chat is one conversation in a vendor's format.
type chat interface {
	// send answers the calls of the last reply, adds the user's text if there is any, and returns the next reply.
	send(ctx context.Context, results []callResult, text string) (reply, error)
}

type toolSpec struct {
	name, description string
	input             *jsonschema.Schema
}

type call struct{ id, name, input string }

type callResult struct {
	id, text string
	failed   bool
}

type reply struct {
	text     string
	calls    []call
	usage    thread.Usage
	cutShort string // why the model did not finish, if it did not
}

// answer is what the model submits, or its text if it calls nothing. Two submissions are left for the reader to refuse.
func (r reply) answer() (text string, given bool) {
	var submitted []string
	for _, c := range r.calls {
		if c.name == submitTool {
			submitted = append(submitted, c.input)
		}
	}
	if len(r.calls) == 0 {
		return r.text, true
	}
	return strings.Join(submitted, "\n"), len(submitted) > 0
}

type loop struct {
	options agent.Options
	open    func([]toolSpec) chat
}

func newAgent(name string, o agent.Options, open func([]toolSpec) chat) agent.Agent {
	return &agent.Backend{Name: name, Options: o, Ask: loop{o, open}.ask}
}

func (l loop) ask(ctx context.Context, q agent.Question) (string, thread.Usage, error) {
	root, err := os.OpenRoot(q.Dir)
	if err != nil {
		return "", thread.Usage{}, fmt.Errorf("open the checkout: %w", err)
	}
	defer root.Close()
	w := newWorkspace(root, q.MayEdit())
	prompt := q.Prompt + "\nGive your answer by calling the tool " + submitTool + ".\n"
	if q.DiffFile != "" {
		page, err := w.openDiff(ctx, q.Relative(q.DiffFile))
		if err != nil {
			return "", thread.Usage{}, fmt.Errorf("read the diff: %w", err)
		}
		prompt += agent.Fence("The diff, as the tool read gives it", page)
	}
	c := l.open(append(w.specs(), toolSpec{submitTool, "Give your answer. This ends your turn.", q.Schema}))
	return l.converse(ctx, c, w, prompt, cmp.Or(q.Turn.Budget.MaxSteps, defaultSteps))
}

func (l loop) converse(ctx context.Context, c chat, w *workspace, say string, steps int) (_ string, used thread.Usage, _ error) {
	var results []callResult
	reminded := false
	for step := 1; step <= steps; step++ {
		if limit := l.options.TurnUSD; limit > 0 && l.options.Prices.Cost(used) >= limit {
			return "", used, fmt.Errorf("it reached the turn's limit of $%g without an answer", limit)
		}
		if step == steps {
			say += "\nThis is your last step: call " + submitTool + " now."
		}
		r, err := c.send(ctx, results, say)
		if err != nil {
			return "", used, err
		}
		used = thread.Usage{Model: r.usage.Model, InputTokens: used.InputTokens + r.usage.InputTokens, OutputTokens: used.OutputTokens + r.usage.OutputTokens}
		if r.cutShort != "" {
			return "", used, fmt.Errorf("the model did not finish: %.100q", r.cutShort)
		}
		say = ""
		if text, given := r.answer(); given {
			switch unread := w.unreadDiffLine(); {
			case unread == 0:
				return text, used, nil
			case reminded || step == steps || text == "":
				return "", used, fmt.Errorf("the model could not take the whole change: it did not read the diff from line %d on", unread)
			default:
				say, reminded = fmt.Sprintf("You have not read the diff from line %d on. Read the rest, then answer again.", unread), true
			}
		}
		results = w.useAll(ctx, r.calls)
	}
	return "", used, errors.New("it used up the turn's steps without an answer")
}
