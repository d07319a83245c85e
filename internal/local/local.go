// Package local reviews a working tree under the server's rules, with no server.
//
// It reads the user's repository and never writes to it. A reviewer that fails has no voice: if the others cannot
// reach a verdict without it, the review is an error.
package local

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/conclave/conclave/consensus"
	"github.com/conclave/conclave/internal/agent"
	"github.com/conclave/conclave/internal/checkout"
	"github.com/conclave/conclave/internal/runner"
	"github.com/conclave/conclave/internal/view"
	"github.com/conclave/conclave/internal/wire"
	"github.com/conclave/conclave/thread"
)

const (
	maxSteps    = 60
	maxFailures = 2
)

// Reviewer is one voice, or an advisor.
type Reviewer struct {
	Name    string
	Family  string
	Agent   agent.Agent
	Advisor bool
}

// Review is a local review's settings.
type Review struct {
	Dir       string // inside the repository
	Base      string // empty for its default branch
	Cache     string // an absolute path, for the snapshot while it lasts
	Reviewers []Reviewer
	Budget    time.Duration // of each turn
	Started   func(Plan)
	Report    func(runner.Progress)
}

// errNoVerdict comes with the thread as far as it got.
var errNoVerdict = errors.New("there is no verdict")

// Run has the reviewers take turns, advisors first, until the rules offer none another.
func (r *Review) Run(ctx context.Context) (*wire.Thread, error) {
	workspace, err := checkout.OpenWorkspace(ctx, r.Dir)
	if err != nil {
		return nil, err
	}
	snapshot, err := workspace.Snapshot(ctx, r.Cache, r.Base)
	if err != nil {
		return nil, err
	}
	defer snapshot.Remove()
	_ = checkout.Evict(ctx, r.Cache) // what a killed review left is no reason to fail this one
	s, err := r.open(ctx, workspace, snapshot)
	if err != nil {
		return nil, err
	}
	for i := s.next(); i >= 0; i = s.next() {
		reviewer := s.queue[i]
		s.queue = slices.Delete(s.queue, i, i+1)
		err := s.take(ctx, reviewer)
		switch {
		case ctx.Err() != nil:
			return nil, context.Cause(ctx)
		case err != nil && reviewer.Advisor: // going on would pass what it might have blocked
			return s.view(), fmt.Errorf("%w, because %s failed", errNoVerdict, reviewer.Name)
		case err == nil || s.mayRetry(reviewer, err):
			s.queue = append(s.queue, reviewer)
		default:
			s.dropped = append(s.dropped, reviewer.Name)
		}
	}
	result := s.view()
	if result.State == string(consensus.Open) && len(s.dropped) > 0 {
		return result, fmt.Errorf("%w, because %s failed", errNoVerdict, s.dropped[0])
	}
	return result, nil
}

// sitting is a review under way.
type sitting struct {
	*Review
	mirror  *checkout.Mirror
	thread  thread.Thread
	roster  thread.Roster
	queue   []Reviewer // who has waited longest comes first
	dropped []string
}

// next is the place in the queue of the first reviewer that may take a turn, or -1.
func (s *sitting) next() int {
	now := time.Now()
	j := consensus.Judge(&s.thread, now)
	return slices.IndexFunc(s.queue, func(r Reviewer) bool {
		return j.CheckClaim(&s.thread, s.roster.Harnesses[r.Name], &s.roster, now) == nil
	})
}

// mayRetry holds after a first failure that another try could mend. The rules would have a second one wait.
func (s *sitting) mayRetry(r Reviewer, failure error) bool {
	_, quota := errors.AsType[*agent.QuotaError](failure)
	return !quota && !errors.Is(failure, agent.ErrSetup) && !slices.ContainsFunc(s.thread.Turns.Failures,
		func(f thread.Failure) bool { return f.Harness == r.Name && f.Count >= maxFailures })
}

func (s *sitting) take(ctx context.Context, r Reviewer) error {
	now := time.Now()
	deadline := now.Add(s.Budget)
	claim := thread.Turn{ID: rand.Text(), Harness: r.Name, Lease: s.Budget, ClaimedAt: now, ExpiresAt: deadline, Deadline: deadline, MaxSteps: maxSteps}
	if err := consensus.Claim(&s.thread, claim, &s.roster, now); err != nil {
		return err
	}
	turn := view.Turn(&s.thread, consensus.Judge(&s.thread, now), "", nil)
	turn.Thread.PRURL = ""
	report := func(step runner.Step, detail string) {
		s.Report(runner.Progress{Step: step, Harness: r.Name, Turn: turn, Detail: detail})
	}
	ctx, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	attempt := &runner.Attempt{Agent: r.Agent, Turn: turn, Mirror: s.mirror, Submit: s.submit, Report: report}
	err := attempt.Run(ctx)
	end := runner.Progress{Step: runner.Submitted, Harness: r.Name, Turn: turn, Elapsed: time.Since(now), Usage: attempt.Usage}
	if err != nil {
		if errors.Is(ctx.Err(), context.DeadlineExceeded) {
			err = fmt.Errorf("it gave no answer within %s", s.Budget)
		}
		end.Step, end.Detail = runner.Failed, runner.Reason(err)
		consensus.Release(&s.thread, end.Detail, false, time.Now())
	}
	end.Thread = s.view()
	s.Report(end)
	return err
}

func (s *sitting) submit(body json.RawMessage) error {
	if len(body) > wire.MaxRequestBytes {
		return thread.Refuse(thread.TooLarge, "the submission is over %d MB; shorten it", wire.MaxRequestBytes>>20)
	}
	var submission thread.Submission
	if err := wire.Decode(body, &submission); err != nil {
		return err
	}
	if err := submission.Normalize(); err != nil {
		return err
	}
	return consensus.Submit(&s.thread, &submission, &s.roster, time.Now())
}

func (s *sitting) view() *wire.Thread {
	t := view.Thread(&s.thread, consensus.Judge(&s.thread, time.Now()), "")
	t.PRURL = ""
	return t
}
