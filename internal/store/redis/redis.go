// Package redis is the store on Redis 7 or later, or Valkey, which any number of replicas may share with no leader.
//
// Concurrent calls travel together: commits in one run of a script, commit.lua, and reads in few commands. A commit is
// as durable as Redis is set to be: a failover can lose the last few. Watchers hear of commits by pub/sub, and are told
// when they may have missed one. While Redis cannot be reached or refuses to work, calls fail with
// [store.ErrUnavailable] within [Options.Timeout]; they work again when it does. No error or log line holds the password.
package redis

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	goredis "github.com/redis/go-redis/v9"

	"github.com/conclave/conclave/internal/store"
)

// Options says which Redis to use.
type Options struct {
	// URL has one of these forms, with rediss in place of redis for TLS:
	//
	//	redis://[USER:PASSWORD@]HOST:PORT[/DB]
	//	redis+sentinel://[USER:PASSWORD@]HOST:PORT[/DB]?master_name=NAME[&addr=HOST:PORT…][&username=USER&password=PASSWORD]
	//	redis+cluster://[USER:PASSWORD@]HOST:PORT[?addr=HOST:PORT…]
	//
	// With Sentinel, the credentials before the host are the Sentinels' and those in the query the master's.
	// ca_file=PATH names the certificates to trust in place of the system's.
	URL string
	// DurabilityConfirmed is the operator's word that a Redis which hides its settings neither evicts nor forgets.
	DurabilityConfirmed bool
	// Timeout is how long Redis may take to answer before it counts as unavailable: 2 s unless set.
	Timeout time.Duration
	// Logger hears when the connection is lost and regained: [slog.Default] unless set.
	Logger *slog.Logger
}

// Store is a [store.Store] in Redis.
type Store struct {
	pipeline *pipeline
	watch    *watch
	barriers barriers
	clock    clock
	close    func() error
}

var _ store.Store = (*Store)(nil)

// Open connects to Redis, and refuses one that would not keep what it is given. ctx bounds only the opening.
func Open(ctx context.Context, options Options) (*Store, error) {
	options.Timeout = cmp.Or(options.Timeout, 2*time.Second)
	options.Logger = cmp.Or(options.Logger, slog.Default())
	target, err := parseTarget(options.URL)
	if err != nil {
		return nil, err
	}
	goredis.SetLogger(clientLog{})
	client, database, err := target.client(options.Timeout)
	if err != nil {
		return nil, err
	}
	s := &Store{
		watch:    newWatch(client, database, options),
		barriers: barriers{wanted: make(chan struct{}, 1)},
	}
	s.pipeline = &pipeline{
		client: client, timeout: options.Timeout, commitWords: s.commitWords,
		wanted: make(chan struct{}, 1), stopped: make(chan struct{}),
	}
	running, stop := context.WithCancel(context.WithoutCancel(ctx))
	var workers sync.WaitGroup
	s.close = sync.OnceValue(func() error {
		stop()
		defer workers.Wait()
		return client.Close()
	})
	workers.Go(func() { s.pipeline.run(running) })
	subscription, err := s.admit(ctx, options)
	if err == nil {
		workers.Go(func() { s.watch.listen(running, subscription) })
		workers.Go(func() { s.runBarriers(running) })
		err = s.Sync(ctx) // learns the time, and where the chain of notices stands
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("open Redis: %w", err), s.Close())
	}
	return s, nil
}

// admit checks that this Redis will do, and subscribes to it.
func (s *Store) admit(ctx context.Context, options Options) (*goredis.PubSub, error) {
	// A read first, so that a wrong address or password is not taken for a Redis that hides its settings.
	if _, err := s.Get(ctx, ""); err != nil {
		return nil, err
	}
	if err := checkDurable(ctx, s.pipeline.client, options.DurabilityConfirmed); err != nil {
		return nil, err
	}
	if _, err := s.Lease(ctx, ""); err != nil {
		return nil, fmt.Errorf("run a script, which takes Redis 7.0 or later: %w", err)
	}
	subscription, err := s.watch.subscribe(ctx)
	if err != nil {
		return nil, fmt.Errorf("subscribe to %s: %w", s.watch.channel, unavailable(err))
	}
	return subscription, nil
}

// Watch implements [store.Store].
func (s *Store) Watch(fn func(store.Change)) (stop func()) { return s.watch.Watch(fn) }

// Now implements [store.Store].
func (s *Store) Now() time.Time { return s.clock.now() }

// Ping implements [store.Store]. It writes, since a Redis that is full or has become a replica still answers PING.
func (s *Store) Ping(ctx context.Context) error {
	return s.pipeline.do(ctx, goredis.NewStatusCmd(ctx, "set", pingKey, "", "ex", 1))
}

// Close ends the connections. Calls under way fail with [store.ErrUnavailable].
func (s *Store) Close() error { return s.close() }

// clientLog takes go-redis's own lines off standard error. What matters in them also comes back as an error.
type clientLog struct{}

func (clientLog) Printf(ctx context.Context, format string, args ...any) {
	slog.DebugContext(ctx, "Redis client", "detail", fmt.Sprintf(format, args...))
}
