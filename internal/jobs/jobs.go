// Package jobs is the durable work queue. Work is asked for by a mark, an index entry that the caller adds in its
// own commit, so a change and the work that follows from it are stored together or not at all.
//
// A marked key runs at least once, and never twice at a time in one process. Its due marks share one run, and success
// removes only those seen before the handler started. A mark is left to the process that made it for a few seconds;
// then any replica may run it, so handlers are safe to repeat, and those that need one writer call [Job.Hold].
//
// A failure retries that key alone. While the store is down, marks stay where they are and run when it is back.
package jobs

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/conclave/conclave/internal/store"
)

// drainTime is how long running handlers may go on after Run's context has ended.
const drainTime = 5 * time.Second

// Queue is one kind of work.
type Queue struct {
	Name      string
	Workers   int // handlers at a time; at least 1
	PerGroup  int // of them for one group; 0 for no limit
	ParkAfter int // failed attempts until a job is parked; 0 for never
	// Handle does the work. An error with a method RetryAt() time.Time is retried then and not counted; any other
	// error or a panic is a failed attempt, retried with back-off.
	Handle func(ctx context.Context, job *Job) error
}

// Run serves the queues until ctx ends and the running handlers have returned.
func Run(ctx context.Context, s store.Store, logger *slog.Logger, queues ...Queue) {
	work, abort := context.WithCancel(context.WithoutCancel(ctx))
	defer abort()
	var runners sync.WaitGroup
	for _, q := range queues {
		runners.Go(func() { newRunner(s, logger, q).run(ctx, work) })
	}
	<-ctx.Done()
	defer time.AfterFunc(drainTime, abort).Stop()
	runners.Wait()
}

// After is what a handler returns to run again in d. It is no failure, and clears the count of attempts.
func After(d time.Duration) error { return lookAgain(d) }

type lookAgain time.Duration

func (d lookAgain) Error() string { return "look again in " + time.Duration(d).String() }

// RetryAt lets a caller treat it like any other error that names its time.
func (d lookAgain) RetryAt() time.Time { return time.Now().Add(time.Duration(d)) }
