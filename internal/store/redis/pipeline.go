package redis

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"time"

	goredis "github.com/redis/go-redis/v9"

	"github.com/conclave/conclave/internal/store"
)

// Reads go ahead of waiting commits for at most so many round trips, and no longer once those have waited so long.
const (
	maxOvertakes = 8
	maxHold      = 5 * time.Millisecond
)

var errClosed = fmt.Errorf("%w: it is closed", store.ErrUnavailable)

// pipeline gathers the calls that are waiting into batches, and has one round trip under way at a time.
//
// Reads go briefly ahead of commits. A caller that reads is mostly about to commit, so more of them share an fsync, and
// fewer reads wait behind one.
type pipeline struct {
	client      goredis.UniversalClient
	timeout     time.Duration
	commitWords func([]*commit) []any
	wanted      chan struct{}
	stopped     chan struct{}

	mu             sync.Mutex
	commits, reads lane // reads also carries the few other commands
	joined         int  // how many calls, ever
	closed         bool
}

// join has add put a call into a batch that is yet to be sent, and waits for the answer to that batch.
func (p *pipeline) join(ctx context.Context, l *lane, add func(*batch)) (*batch, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	p.mu.Lock()
	if p.closed {
		p.mu.Unlock()
		return nil, errClosed
	}
	b := l.open()
	add(b)
	b.size++
	p.joined++
	p.mu.Unlock()
	select {
	case p.wanted <- struct{}{}:
	default:
	}
	<-b.done
	return b, b.err
}

// do runs cmd. A nil reply is no error.
func (p *pipeline) do(ctx context.Context, cmd goredis.Cmder) error {
	if _, err := p.join(ctx, &p.reads, func(b *batch) { b.cmds = append(b.cmds, cmd) }); err != nil {
		return err
	}
	return failure(cmd)
}

func (p *pipeline) run(ctx context.Context) {
	defer close(p.stopped)
	for ctx.Err() == nil {
		commits, reads := p.take()
		if commits == nil && reads == nil {
			select {
			case <-ctx.Done():
			case <-p.wanted:
			}
			continue
		}
		err := p.send(ctx, commits, reads)
		if err != nil { // those still waiting have waited through this failure: they are spared another
			p.fail(err, false)
		}
		commits.finish(err)
		reads.finish(err)
	}
	p.fail(errClosed, true)
}

// take gives what to send next, if anything. It yields but never sleeps: callers that are ready to run get to join, and
// a lone one is not delayed.
func (p *pipeline) take() (commits, reads *batch) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for seen := -1; seen != p.joined && !p.commits.full() && !p.reads.full(); {
		seen = p.joined
		p.mu.Unlock()
		runtime.Gosched()
		p.mu.Lock()
	}
	if reads = p.reads.take(); reads != nil && len(p.commits) > 0 {
		if b := p.commits[0]; !b.full() && b.overtaken < maxOvertakes && time.Since(b.opened) < maxHold {
			b.overtaken++
			return nil, reads
		}
	}
	return p.commits.take(), reads
}

// fail ends the batches that have not been sent.
func (p *pipeline) fail(err error, forGood bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, b := range slices.Concat(p.commits, p.reads) {
		b.finish(err)
	}
	p.commits, p.reads, p.closed = nil, nil, forGood
}

// send fails if Redis cannot be reached. What Redis answered is in each command.
func (p *pipeline) send(ctx context.Context, commits, reads *batch) error {
	ctx, cancel := context.WithTimeout(ctx, p.timeout)
	defer cancel()
	pipe := p.client.Pipeline() // which only queues, until Exec
	if commits != nil {         // first, since the client judges by the first answer whether to try again
		commits.results = goredis.NewStringCmd(ctx, p.commitWords(commits.commits)...)
		_ = pipe.Process(ctx, commits.results)
	}
	if reads != nil {
		_ = pipe.BatchProcess(ctx, reads.commands(ctx)...)
	}
	_, err := pipe.Exec(ctx)
	if commits != nil && lacksScript(err) && lacksScript(commits.results.Err()) {
		commits.results = goredis.NewStringCmd(ctx, commitScript.bySource(commits.results.Args())...)
		err = p.client.Process(ctx, commits.results)
	}
	if err != nil && !isReply(err) {
		return unavailable(err)
	}
	return nil
}

// failure is what went wrong with a command that was answered. A nil reply is no error.
func failure(cmd goredis.Cmder) error {
	if err := cmd.Err(); err != nil && !errors.Is(err, goredis.Nil) {
		return unavailable(err)
	}
	return nil
}

// isReply tells an error that Redis sent from a failure to reach it.
func isReply(err error) bool {
	var reply goredis.Error
	return errors.As(err, &reply)
}

// unavailable keeps only a reply as a cause: the store's own time-out must not pass for the caller's.
func unavailable(err error) error {
	if isReply(err) {
		return fmt.Errorf("%w: Redis answered: %w", store.ErrUnavailable, err)
	}
	return fmt.Errorf("%w: reach Redis: %s", store.ErrUnavailable, err.Error())
}
