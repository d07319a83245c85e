package agent

import (
	"context"
	"fmt"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/conclave/conclave/thread"
)

// Backend is the Agent that every model shares: it words the question, prices the usage and reads the answer. An
// adapter supplies Ask.
type Backend struct {
	Name    string
	Options Options
	OwnCost bool // Ask reports the cost itself
	// Ask returns the model's final text, and its usage even when it fails.
	Ask func(context.Context, Question) (string, thread.Usage, error)
}

// Question is a task in the words that a model gets.
type Question struct {
	Task
	Prompt string
	Schema *jsonschema.Schema
}

// MayEdit tells whether the model gets tools that write.
func (q Question) MayEdit() bool { return q.Turn.Kind == thread.KindFix }

// ReportsCost is true if the adapter knows the cost or was given prices.
func (b *Backend) ReportsCost() bool { return b.OwnCost || b.Options.Prices != Prices{} }

// Run does one turn.
func (b *Backend) Run(ctx context.Context, task Task) (Result, error) {
	schema, err := answerSchema(task.Turn.Kind)
	if err != nil {
		return Result{}, fmt.Errorf("%s: %w", b.Name, err)
	}
	text, usage, err := b.Ask(ctx, Question{Task: task, Prompt: instructions(task), Schema: schema})
	result := Result{Usage: b.Options.complete(usage)}
	if err == nil {
		err = checkNotQuoted(text, task)
	}
	if err == nil {
		result.Submission, err = modelSubmission(text, task.Turn.Kind)
	}
	if err != nil {
		return result, fmt.Errorf("%s: %w", b.Name, err)
	}
	return result, nil
}

func modelSubmission(text string, kind thread.Kind) ([]byte, error) {
	found, err := readAnswer(text, kind)
	if err != nil {
		return nil, err
	}
	return found.submission(notAsked...)
}
