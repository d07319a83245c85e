// Package runner is a harness: it asks a server for turns, has an agent do each in a checkout, and submits.
//
// A turn that it claims ends in a submission or in a release with the reason, on an interrupt too; if the server
// cannot be reached, the lease runs out. It outlasts the server's outages, and stops only for what an operator must
// mend: a refused token, or an agent that is not set up.
package runner

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/conclave/conclave/internal/agent"
	"github.com/conclave/conclave/internal/client"
	"github.com/conclave/conclave/internal/wire"
	"github.com/conclave/conclave/thread"
)

// pollSeconds is well under the minute after which proxies tend to cut a quiet request.
const pollSeconds = 25

// Runner is a harness's settings. Run it once.
type Runner struct {
	Client      *client.Client
	Agent       agent.Agent
	AdvisorOnly bool          // the agent cannot vote or approve
	Cache       string        // an absolute path, for mirrors and the day's spending
	Kinds       []thread.Kind // empty for all that the harness's roles take
	Forks       bool
	Parallel    int
	Once        bool
	Lease       time.Duration // 0 for the server's
	Daily       Limits
	Report      func(Progress) // called by one goroutine at a time

	slug      string
	ledger    *ledger
	now       func() time.Time // says which day the ledger charges
	reporting sync.Mutex
}

// ErrTurnFailed is how a run with Once ends if its turn failed. Report has had the reason.
var ErrTurnFailed = errors.New("the turn failed")

// Run takes turns until the context ends, which is an error only with Once.
func (r *Runner) Run(ctx context.Context) error {
	if r.Daily.USD > 0 && !agent.ReportsCost(r.Agent) {
		return errors.New("this agent does not report what it costs, so --daily-usd could not stop it; give its prices with --price-in and --price-out, or use --daily-turns")
	}
	if r.now == nil {
		r.now = time.Now
	}
	err := r.introduce(ctx)
	switch {
	case err == nil && r.Once:
		return r.takeOne(ctx)
	case err == nil:
		err = r.takeAll(ctx)
	}
	if ctx.Err() != nil && !r.Once {
		return nil
	}
	return err
}

// introduce learns who the token belongs to, and checks that it can do what is asked.
func (r *Runner) introduce(ctx context.Context) error {
	var me *wire.Harness
	err := r.persist(ctx, nil, func() (err error) {
		me, err = r.Client.Me(ctx)
		return err
	})
	if err != nil {
		return err
	}
	taken := slices.DeleteFunc(slices.Clone(thread.Kinds), func(kind thread.Kind) bool {
		return !me.Takes(kind) || r.AdvisorOnly && kind != thread.KindReview
	})
	switch {
	case r.AdvisorOnly && !me.Has(thread.RoleAdvisor):
		return fmt.Errorf("a linter can only advise, and %s is not an advisor; use a token from `conclave invite --roles advisor`", me.Slug)
	case len(taken) == 0:
		return fmt.Errorf("%s has no role that takes turns; use a token from `conclave invite` and `conclave join`", me.Slug)
	case len(r.Kinds) == 0:
		r.Kinds = taken
	}
	for _, kind := range r.Kinds {
		if !slices.Contains(taken, kind) {
			return fmt.Errorf("%s cannot take %s turns, only %v; change --kinds, or join with more roles", me.Slug, kind, taken)
		}
	}
	r.slug, r.ledger = me.Slug, openLedger(r.Cache, r.Client.URL(), me.Slug)
	r.report(Progress{Step: Ready, Detail: r.Client.URL()})
	if me.PausedUntil != nil {
		r.report(Progress{Step: Waiting, Detail: "its quota was spent, so it gets no turn until " + me.PausedUntil.Local().Format(time.DateTime)})
	}
	return nil
}

func (r *Runner) takeOne(ctx context.Context) error {
	turn, err := r.next(ctx)
	if err != nil {
		return err
	}
	failed, err := r.take(ctx, turn)
	if failed && err == nil {
		return ErrTurnFailed
	}
	return err
}

// takeAll polls only while it has room for another turn, and one poll at a time, so the daily count is exact.
func (r *Runner) takeAll(ctx context.Context) error {
	var turns sync.WaitGroup
	defer turns.Wait()
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	// Each place remembers its failures, so that a broken agent does not race through every thread.
	places := make(chan *client.Backoff, max(r.Parallel, 1))
	for range cap(places) {
		places <- new(client.Backoff)
	}
	for {
		backoff := <-places
		turn, err := r.next(ctx)
		if err != nil {
			stop(err)
			return context.Cause(ctx)
		}
		turns.Go(func() {
			defer func() { places <- backoff }()
			switch failed, err := r.take(ctx, turn); {
			case err != nil:
				stop(err)
			case failed:
				_ = backoff.Wait(ctx, nil) // next sees an ended context
			default:
				*backoff = client.Backoff{}
			}
		})
	}
}

// next waits for a turn that the day's limits allow.
func (r *Runner) next(ctx context.Context) (*wire.Turn, error) {
	request := wire.NextRequest{WaitSeconds: pollSeconds, Kinds: r.Kinds, Forks: r.Forks}
	request.LeaseSeconds = int(r.Lease / time.Second)
	for ctx.Err() == nil {
		if err := r.awaitAllowance(ctx); err != nil {
			return nil, err
		}
		var turn *wire.Turn
		asked := time.Now()
		err := r.persist(ctx, nil, func() (err error) {
			turn, err = r.Client.Next(ctx, request)
			return err
		})
		if err != nil {
			return nil, err
		}
		if turn != nil {
			return turn, r.charge(ctx, turn)
		}
		_ = client.Sleep(ctx, time.Second-time.Since(asked)) // a server that is shutting down answers at once
	}
	return nil, context.Cause(ctx)
}

// persist repeats a call through outages and halts, until it gets a clear answer or the context ends.
func (r *Runner) persist(ctx context.Context, turn *wire.Turn, call func() error) error {
	var backoff client.Backoff
	for told := ""; ; {
		err := call()
		if !passing(err) {
			return err
		}
		if err.Error() != told && ctx.Err() == nil {
			told = err.Error()
			r.report(Progress{Step: Waiting, Turn: turn, Detail: told + "; trying again"})
		}
		if err := backoff.Wait(ctx, err); err != nil {
			return err
		}
	}
}

func passing(err error) bool { return client.Transient(err) || thread.CodeOf(err) == thread.Halted }

func (r *Runner) report(p Progress) {
	r.reporting.Lock()
	defer r.reporting.Unlock()
	p.Harness = r.slug
	r.Report(p)
}
