// Package agent has a model, a program or a linter do one turn in a checkout.
//
// Exec, SARIF and the vendors' programs live here. New, which picks a built-in agent by name, lives in the package
// builtin, so that importing these types does not compile the model SDKs.
//
// A run that failed, was cut short or gave no readable answer is an error, whatever its exit code: a *QuotaError, one
// that wraps ErrSetup, the context's error, or any other with the cause in its text. No process outlives Run.
package agent

import (
	"context"
	"errors"
	"time"

	"github.com/conclave/conclave/internal/wire"
	"github.com/conclave/conclave/thread"
)

// Agent does turns. Run may be called from several goroutines at once.
type Agent interface {
	// Run stops when the context ends; the caller sets the deadline. Result.Usage is filled in on failure too.
	Run(ctx context.Context, task Task) (Result, error)
}

// Task is a turn and the place to do it in. Its paths are absolute.
type Task struct {
	Turn      *wire.Turn
	Dir       string                 // the checkout, already made inert
	Scratch   string                 // a private folder outside Dir, removed after the turn
	DiffFile  string                 // inside Dir: the whole diff, base to head; "" unless a review
	SinceFile string                 // inside Dir: the diff from last_reviewed_sha to head, or ""
	Changed   map[string][]LineRange // added or changed lines, by slash-separated path from the repository's root
	Previous  []byte                 // the refused submission, on the one retry
	Refusal   string                 // why it was refused
}

// LineRange is the lines from Start to End, both included, counted from 1.
type LineRange struct{ Start, End int }

// Result is an agent's answer and what it cost.
type Result struct {
	// Submission is the JSON for the turn's kind, without usage. For a fix a built-in agent gives only the note, and
	// the caller collects the files from the checkout.
	Submission []byte
	Usage      thread.Usage
}

// Options configure an agent. The zero value is valid.
type Options struct {
	Model   string
	BaseURL string   // of the model's API, for a local model or a gateway
	PassEnv []string // names of environment variables to pass on, beyond the allow-list
	Prices  Prices   // for an agent that reports tokens but no cost
	TurnUSD float64  // the most that one run may spend; 0 for no limit
}

// Prices are in US dollars per million tokens.
type Prices struct{ Input, Output float64 }

// ReportsCost tells whether the agent's usage can carry a cost, without which a spending limit means nothing.
func ReportsCost(a Agent) bool {
	priced, ok := a.(interface{ ReportsCost() bool })
	return ok && priced.ReportsCost()
}

// ErrSetup marks a failure that only the operator can mend: not logged in, a bad key, a missing program.
var ErrSetup = errors.New("the agent is not set up")

// QuotaError is a spent quota or a rate limit.
type QuotaError struct {
	RetryAfter time.Duration // always positive: the provider's word, or else a guess
	Detail     string
}

func (e *QuotaError) Error() string { return "out of quota: " + e.Detail }
