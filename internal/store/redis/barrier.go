package redis

import (
	"context"
	"strconv"
	"sync"
	"time"
)

// heartbeat is the longest time between barriers. Each one also shows up a lost notice or a dead subscription, and
// sets the clock.
const heartbeat = time.Second

// KEYS: the head of the notices' chain. ARGV: the channel, the notice from its origin on. Returns what TIME does.
var barrierScript = newScript(`#!lua flags=allow-oom
local head = redis.call('GET', KEYS[1]) or '00000000'
redis.call('PUBLISH', ARGV[1], head .. head .. ARGV[2])
return redis.call('TIME')`)

// barriers lets all who call Sync while one barrier is in flight share the next.
type barriers struct {
	mu     sync.Mutex
	next   *barrier
	wanted chan struct{}
}

type barrier struct {
	err  error
	done chan struct{}
}

func (b *barriers) join() *barrier {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.next == nil {
		b.next = &barrier{done: make(chan struct{})}
		select {
		case b.wanted <- struct{}{}:
		default:
		}
	}
	return b.next
}

// finish sends a barrier for those who have joined so far.
func (b *barriers) finish(send func() error) error {
	b.mu.Lock()
	current := b.next
	b.next = nil
	b.mu.Unlock()
	err := send()
	if current != nil {
		current.err = err
		close(current.done)
	}
	return err
}

// Sync implements [store.Store]. It publishes a notice from the primary and waits to hear it: Redis delivers in order.
func (s *Store) Sync(ctx context.Context) error {
	b := s.barriers.join()
	select {
	case <-b.done:
		return b.err
	case <-ctx.Done():
		return ctx.Err()
	case <-s.pipeline.stopped:
		return errClosed
	}
}

func (s *Store) runBarriers(ctx context.Context) {
	ticker := time.NewTicker(heartbeat)
	defer ticker.Stop()
	for number := uint64(1); ; number++ {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		case <-s.barriers.wanted:
		}
		if err := s.barriers.finish(func() error { return s.sendBarrier(ctx, number) }); err != nil {
			// Those who joined meanwhile are not made to wait through a second failure.
			_ = s.barriers.finish(func() error { return err })
		}
	}
}

func (s *Store) sendBarrier(ctx context.Context, number uint64) error {
	body := strconv.FormatUint(number, 10)
	arrived := s.watch.expect(body)
	sent := time.Now()
	reply, err := s.pipeline.eval(ctx, barrierScript, []string{headKey}, s.watch.channel, s.watch.origin+string(kindBarrier)+body)
	if err != nil {
		return err
	}
	received := time.Now()
	clock, err := reply.Int64Slice()
	if err != nil {
		return unavailable(err)
	}
	s.clock.observe(sent, time.Unix(clock[0], clock[1]*int64(time.Microsecond)), received)
	select {
	case <-arrived:
	case <-time.After(s.watch.timeout / 2):
		s.watch.abandon()
	case <-ctx.Done():
		return errClosed
	}
	return nil
}
