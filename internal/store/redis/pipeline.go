package redis

import (
	"context"
	"errors"
	"fmt"
	"time"

	goredis "github.com/redis/go-redis/v9"

	"github.com/conclave/conclave/internal/store"
)

const maxBatch = 256

var errClosed = fmt.Errorf("%w: it is closed", store.ErrUnavailable)

// pipeline sends every command that is waiting in one write, so that they share a round trip and Redis's fsync.
type pipeline struct {
	client  goredis.UniversalClient
	timeout time.Duration
	queue   chan *call
	stopped chan struct{}
}

type call struct {
	cmd  goredis.Cmder
	err  error
	done chan struct{}
}

func newPipeline(client goredis.UniversalClient, timeout time.Duration) *pipeline {
	return &pipeline{client: client, timeout: timeout, queue: make(chan *call, 16*maxBatch), stopped: make(chan struct{})}
}

// do runs cmd. A nil reply is no error.
func (p *pipeline) do(ctx context.Context, cmd goredis.Cmder) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	c := &call{cmd: cmd, done: make(chan struct{})}
	select {
	case p.queue <- c:
	case <-ctx.Done():
		return ctx.Err()
	case <-p.stopped:
		return errClosed
	}
	select {
	case <-c.done:
		return c.err
	case <-p.stopped:
		return errClosed
	}
}

type script struct{ source, digest string }

func newScript(source string) script { return script{source, goredis.NewScript(source).Hash()} }

// eval runs a script by its digest, or by its source where Redis does not have it yet.
func (p *pipeline) eval(ctx context.Context, s script, keys []string, args ...any) (*goredis.Cmd, error) {
	words := append(make([]any, 0, 3+len(keys)+len(args)), "evalsha", s.digest, len(keys))
	for _, key := range keys {
		words = append(words, key)
	}
	words = append(words, args...)
	cmd := goredis.NewCmd(ctx, words...)
	err := p.do(ctx, cmd)
	if err != nil && goredis.HasErrorPrefix(err, "NOSCRIPT") {
		cmd = goredis.NewCmd(ctx, append([]any{"eval", s.source}, words[2:]...)...)
		err = p.do(context.WithoutCancel(ctx), cmd)
	}
	return cmd, err
}

func (p *pipeline) run(ctx context.Context) {
	defer close(p.stopped)
	batch := make([]*call, 0, maxBatch)
	for {
		select {
		case <-ctx.Done():
			return
		case first := <-p.queue:
			batch = store.Gather(append(batch[:0], first), p.queue, maxBatch)
			p.send(ctx, batch)
			clear(batch)
		}
	}
}

func (p *pipeline) send(ctx context.Context, batch []*call) {
	ctx, cancel := context.WithTimeout(ctx, p.timeout)
	defer cancel()
	pipe := p.client.Pipeline()
	for _, c := range batch {
		_ = pipe.Process(ctx, c.cmd) // it only queues
	}
	_, err := pipe.Exec(ctx)
	if err != nil && !isReply(err) {
		// Those in the queue have waited through this failure already: they are not made to wait through another.
		for range len(p.queue) {
			batch = append(batch, <-p.queue)
		}
		for _, c := range batch {
			c.finish(err)
		}
		return
	}
	for _, c := range batch {
		c.finish(c.cmd.Err())
	}
}

func (c *call) finish(err error) {
	if err != nil && !errors.Is(err, goredis.Nil) {
		c.err = unavailable(err)
	}
	close(c.done)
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
