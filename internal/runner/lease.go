package runner

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/conclave/conclave/internal/client"
	"github.com/conclave/conclave/internal/wire"
	"github.com/conclave/conclave/thread"
)

const (
	// longestBeat bounds how long an agent spends on work that a push has superseded.
	longestBeat = 5 * time.Second
	// longestMargin is kept back from the budget, to stop the agent and release the turn while it still lives.
	longestMargin = 10 * time.Second
)

var (
	errSuperseded  = errors.New("superseded: the work is no longer wanted")
	errOutOfBudget = errors.New("the turn's time budget ran out")
	errLapsed      = errors.New("the lease ran out while the server could not be reached")
)

// lease keeps a turn alive. It counts only lengths of time, so the two machines' clocks need not agree.
type lease struct {
	live   context.Context // ends when the turn cannot be alive any more
	wanted context.Context // ends when the agent should stop, which may be sooner
	end    func()          // stops the heartbeat and waits for it
}

func hold(ctx context.Context, c *client.Client, turn *wire.Turn) *lease {
	term := time.Duration(max(turn.LeaseSeconds, 1)) * time.Second
	budget := term + max(turn.Budget.Deadline.Sub(turn.ExpiresAt), 0)

	live, die := context.WithCancelCause(ctx)
	wanted, stop := context.WithCancelCause(live)
	lapse := time.AfterFunc(term, func() { die(errLapsed) })
	expire := time.AfterFunc(budget, func() { die(errOutOfBudget) })
	warn := time.AfterFunc(budget-min(budget/4, longestMargin), func() { stop(errOutOfBudget) })

	var beating sync.WaitGroup
	beating.Go(func() {
		for client.Sleep(live, min(term/3, longestBeat)) == nil {
			sent := time.Now()
			call, cancel := context.WithTimeout(live, term/2) // one that hangs must leave time for another
			beat, err := c.Heartbeat(call, turn.ID)
			cancel()
			switch {
			case err == nil:
				lapse.Reset(term - time.Since(sent))
				if beat.Superseded {
					stop(errSuperseded)
				}
			case thread.CodeOf(err) != "" && !passing(err):
				stop(fmt.Errorf("the turn has ended: %w", err))
				return
			}
		}
	})
	return &lease{live: live, wanted: wanted, end: func() {
		die(nil)
		beating.Wait()
		lapse.Stop()
		expire.Stop()
		warn.Stop()
	}}
}
