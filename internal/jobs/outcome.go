package jobs

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime/debug"
	"time"

	"github.com/conclave/conclave/internal/store"
	"github.com/conclave/conclave/turnlock"
)

const (
	maxBackoff       = 5 * time.Minute
	maxUrgentBackoff = 30 * time.Second
	storeTimeout     = 10 * time.Second
)

// execute runs the handler and stores the outcome.
func (r *runner) execute(ctx context.Context, job *Job) {
	err := r.handle(ctx, job)
	job.stopRenewing()
	if err == nil && job.finished.Load() {
		return
	}
	var c store.Commit
	if job.token != "" {
		c.Lock(turnlock.Drop(job.leaseKey(), job.token))
	}
	switch {
	case err == nil:
		job.removeMarks(&c)
	case errors.Is(err, errBusy), ctx.Err() != nil:
		job.putOff = true
	default:
		job.removeMarks(&c)
		c.Add(r.successor(job, err))
	}
	if len(c.Locks)+len(c.Removes)+len(c.Adds) == 0 {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), storeTimeout)
	defer cancel()
	if err := r.store.Commit(ctx, &c); err != nil {
		r.logger.Warn("cannot store a job's outcome; it will run again", "key", job.Key, "error", err)
		job.putOff = true
	}
}

func (r *runner) handle(ctx context.Context, job *Job) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
	}()
	return r.Handle(ctx, job)
}

// successor is the entry that replaces the marks of a job whose handler returned err.
func (r *runner) successor(job *Job, err error) store.Entry {
	now := r.store.Now()
	next := request{asked: now, attempt: job.Attempt, tag: retryTag + nonce(), group: job.Group, key: job.Key}
	for _, m := range job.marks {
		next.urgent = next.urgent || m.urgent
		if m.asked.Before(next.asked) {
			next.asked = m.asked
		}
	}
	var again lookAgain
	var timed interface{ RetryAt() time.Time }
	switch {
	case errors.As(err, &again):
		next.due = now.Add(time.Duration(again))
		next.asked, next.attempt = next.due, 0
	case errors.As(err, &timed) && !timed.RetryAt().IsZero():
		next.due = timed.RetryAt()
		if !next.due.After(now) { // a time already past must not make a busy loop
			next.due = now.Add(busyDelay)
		}
		r.logger.Info("job put off", "key", job.Key, "until", next.due, "error", err)
	default:
		next.attempt++
		if r.ParkAfter > 0 && next.attempt >= r.ParkAfter {
			r.logger.Error("job parked", "key", job.Key, "attempts", next.attempt, "error", err)
			return parkedEntry(r.Name, next, err, now)
		}
		next.due = now.Add(backoff(next.attempt, next.urgent))
		r.logger.Warn("job failed", "key", job.Key, "attempts", next.attempt, "retry_at", next.due, "error", err)
	}
	return next.entry(r.Name)
}

// backoff is 1 to 2 s after the first failure, and doubles up to a limit.
func backoff(failures int, urgent bool) time.Duration {
	limit := maxBackoff
	if urgent {
		limit = maxUrgentBackoff
	}
	half := min(time.Second<<min(failures-1, 16), limit/2)
	return half + rand.N(half) //nolint:gosec // jitter
}
