package runner

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"time"

	"github.com/conclave/conclave/internal/agent"
	"github.com/conclave/conclave/internal/checkout"
	"github.com/conclave/conclave/internal/client"
	"github.com/conclave/conclave/internal/wire"
	"github.com/conclave/conclave/thread"
)

const (
	fetchTries   = 3
	releaseGrace = 10 * time.Second // how long a release is tried for
	maxReason    = 2000
	maxPause     = 24 * time.Hour // a longer one is asked for again
)

// take does one turn to its end. An error means that the runner must stop.
func (r *Runner) take(ctx context.Context, turn *wire.Turn) (failed bool, err error) {
	started := time.Now()
	r.report(Progress{Step: Claimed, Turn: turn})
	end := Progress{Step: Submitted, Turn: turn}
	l := hold(ctx, r.Client, turn)
	attempt := &Attempt{
		Agent: r.Agent, Turn: turn, Mirror: checkout.Open(r.Cache, r.Client.URL(), turn.Repo),
		Report: func(step Step, detail string) { r.report(Progress{Step: step, Turn: turn, Detail: detail}) },
		// Only the server knows whether a submission with an unclear fate has ended the turn, so it is sent again
		// even when a heartbeat has found the turn gone.
		Submit: func(submission json.RawMessage) error {
			return r.persist(l.live, turn, func() error {
				answer, err := r.Client.Submit(l.live, turn.ID, submission)
				if err == nil {
					end.Thread = answer.Thread
				}
				return err
			})
		},
	}
	failure := r.fetch(l.wanted, attempt)
	if failure == nil {
		failure = attempt.Run(l.wanted)
	}
	if failure != nil {
		failure = cmp.Or(context.Cause(l.wanted), failure)
	}
	l.end()

	if failure != nil {
		end.Step, end.Detail = Failed, r.release(ctx, turn, failure)
	}
	if errors.Is(failure, errSuperseded) {
		end.Step = Superseded
	}
	end.Elapsed, end.Usage = time.Since(started), attempt.Usage
	_, err = r.ledger.add(r.now(), 0, attempt.Usage.CostUSD)
	r.report(end)
	r.tidy(ctx, attempt.Mirror, failure)
	switch {
	case errors.Is(failure, agent.ErrSetup):
		err = fmt.Errorf("stopped, since every turn would fail the same way: %w", failure)
	case failure == nil && r.Daily.USD > 0 && !r.AdvisorOnly && attempt.Usage == thread.Usage{}:
		err = errors.New("stopped, since the agent reported no usage and --daily-usd cannot hold; have it fill in usage.cost_usd, or use --daily-turns")
	}
	return end.Step == Failed, err
}

// fetch brings the turn's commits into the mirror.
func (r *Runner) fetch(ctx context.Context, a *Attempt) error {
	remote := func(ctx context.Context, request []byte) (io.ReadCloser, error) {
		return r.Client.UploadPack(ctx, a.Turn.ID, request)
	}
	commits := []string{a.Turn.HeadSHA}
	if a.Turn.BaseSHA != "" {
		commits = append(commits, a.Turn.BaseSHA)
	}
	var backoff client.Backoff
	for try := 1; ; try++ {
		err := a.Mirror.Fetch(ctx, remote, commits...)
		if err == nil {
			break
		}
		if try == fetchTries || backoff.Wait(ctx, err) != nil {
			return err
		}
	}
	// After a forced push the head that was last reviewed may be gone. The whole diff is enough.
	if last := a.Turn.LastReviewedSHA; last != nil && *last != a.Turn.HeadSHA && a.Mirror.Fetch(ctx, remote, *last) == nil {
		a.Since = *last
	}
	return nil
}

// tidy keeps the cache small and quick. It comes after a turn, so that no pull request waits for it.
func (r *Runner) tidy(ctx context.Context, mirror *checkout.Mirror, failure error) {
	if ctx.Err() != nil {
		return
	}
	var unmended error
	if errors.Is(failure, checkout.ErrGit) {
		unmended = mirror.Mend(ctx)
	}
	if err := errors.Join(unmended, mirror.Repack(ctx), checkout.Evict(ctx, r.Cache)); err != nil && ctx.Err() == nil {
		r.report(Progress{Step: Waiting, Detail: "the cache could not be tidied, which is tried again after the next turn: " + err.Error()})
	}
}

// release gives the turn back, even after an interrupt, and returns what to tell the operator.
func (r *Runner) release(ctx context.Context, turn *wire.Turn, failure error) string {
	request := wire.ReleaseRequest{Reason: Reason(failure)}
	if ctx.Err() != nil {
		request.Reason = "the runner was stopped"
	}
	told := request.Reason
	if quota, ok := errors.AsType[*agent.QuotaError](failure); ok {
		pause := min(max(quota.RetryAfter, time.Second), maxPause)
		request.RetryAfterSeconds = int(math.Ceil(pause.Seconds()))
		told += "; paused for " + pause.Round(time.Second).String()
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), releaseGrace)
	defer cancel()
	err := r.persist(ctx, turn, func() error { return r.Client.Release(ctx, turn.ID, request) })
	if err != nil && thread.CodeOf(err) != thread.TurnLost {
		told += "; the turn could not be released, and will expire: " + err.Error()
	}
	return told
}

// Reason words a failure for the record, which others read: short, and without credentials.
func Reason(failure error) string { return thread.Clip(thread.Redact(failure.Error()), maxReason) }
