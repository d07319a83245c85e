package redis

import (
	"context"
	"log/slog"
	"math/rand/v2"
	"strconv"
	"sync"
	"time"

	goredis "github.com/redis/go-redis/v9"

	"github.com/conclave/conclave/internal/store"
)

const resubscribeAfter = 100 * time.Millisecond

// watch keeps one subscription to the watchers' channel, and tells watchers what it hears and when it has missed any.
type watch struct {
	store.Watchers
	client  goredis.UniversalClient
	timeout time.Duration
	log     *slog.Logger
	channel string
	origin  string
	head    string // the id of the last notice heard; the listener's own

	mu           sync.Mutex
	subscription *goredis.PubSub
	awaited      string        // the number of the barrier in flight
	arrived      chan struct{} // closed when that is heard, or when watchers are told Missed in its place
}

func newWatch(client goredis.UniversalClient, database int, options Options) *watch {
	return &watch{
		client: client, timeout: options.Timeout, log: options.Logger,
		channel: channelPrefix + strconv.Itoa(database),
		origin:  encodeID(rand.Uint64() | 1), //nolint:gosec // unique, not secret
	}
}

// subscribe returns once Redis has confirmed a new subscription.
func (w *watch) subscribe(ctx context.Context) (*goredis.PubSub, error) {
	ctx, cancel := context.WithTimeout(ctx, w.timeout)
	defer cancel()
	subscription := w.client.Subscribe(ctx, w.channel)
	if _, err := subscription.ReceiveTimeout(ctx, w.timeout); err != nil {
		_ = subscription.Close()
		return nil, err
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.subscription = subscription
	return subscription, nil
}

// listen hears the subscription, and after it each one that replaces it, until ctx ends.
func (w *watch) listen(ctx context.Context, subscription *goredis.PubSub) {
	for {
		err := w.receive(ctx, subscription)
		if ctx.Err() != nil {
			return
		}
		w.log.Warn("lost the subscription to Redis", "error", err)
		for err != nil {
			select {
			case <-ctx.Done():
				return
			case <-time.After(resubscribeAfter):
				subscription, err = w.subscribe(ctx)
			}
		}
		w.log.Info("subscribed to Redis again")
		w.missed()
	}
}

func (w *watch) receive(ctx context.Context, subscription *goredis.PubSub) error {
	defer subscription.Close() //nolint:errcheck // it may be closed already
	defer context.AfterFunc(ctx, func() { _ = subscription.Close() })()
	for {
		received, err := subscription.Receive(ctx)
		if err != nil {
			return err
		}
		if message, ok := received.(*goredis.Message); ok {
			w.hear(message.Payload)
		} else { // the client has subscribed again by itself
			w.missed()
		}
	}
}

func (w *watch) hear(message string) {
	n, ok := decodeNotice(message)
	if !ok || n.previous != w.head {
		w.Tell(store.Change{Missed: true})
	}
	w.head = n.id
	switch {
	case n.kind == kindChanges:
		for body := n.body; body != ""; {
			var change store.Change
			change, body = cutChange(body)
			change.Local = n.origin == w.origin
			w.Tell(change)
		}
	case n.origin == w.origin:
		w.release(n.body)
	}
}

// expect returns a channel that closes when the barrier of this number has done its work.
func (w *watch) expect(number string) <-chan struct{} {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.awaited, w.arrived = number, make(chan struct{})
	return w.arrived
}

func (w *watch) release(number string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if number != "" && number == w.awaited {
		w.awaited = ""
		close(w.arrived)
	}
}

// missed tells watchers so, which serves as well as a barrier that was sent before.
func (w *watch) missed() {
	w.mu.Lock()
	number := w.awaited
	w.mu.Unlock()
	w.Tell(store.Change{Missed: true})
	w.release(number)
}

// abandon gives up a subscription that has gone silent. The listener makes a new one.
func (w *watch) abandon() {
	w.mu.Lock()
	subscription := w.subscription
	w.mu.Unlock()
	_ = subscription.Close()
	w.missed()
}
