package jobs

import (
	"context"
	"log/slog"
	"sync"
	"testing"
	"time"

	"github.com/conclave/conclave/internal/store"
	"github.com/conclave/conclave/internal/store/storetest"
)

const (
	queue    = "work"
	patience = time.Minute
)

type handler = func(context.Context, *Job) error

func onEachStore(t *testing.T, test func(t *testing.T, s store.Store)) {
	t.Parallel()
	storetest.Each(t, test)
}

// serve runs q until stop is called or the test ends.
func serve(tb testing.TB, s store.Store, q Queue) (stop func()) {
	q.Name = queue
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { Run(ctx, s, slog.New(slog.DiscardHandler), q) })
	stop = func() { cancel(); running.Wait() }
	tb.Cleanup(stop)
	return stop
}

// call is a handler's run, which lasts until the test answers it.
type call struct {
	*Job
	answer chan<- error
}

// scripted hands each run to the test.
func scripted(t *testing.T) (handler, <-chan call) {
	calls := make(chan call, 100)
	return func(_ context.Context, job *Job) error {
		answer := make(chan error, 1)
		calls <- call{job, answer}
		select {
		case err := <-answer:
			return err
		case <-t.Context().Done():
			return nil
		}
	}, calls
}

func receive[T any](tb testing.TB, from <-chan T) T {
	tb.Helper()
	select {
	case v := <-from:
		return v
	case <-time.After(patience):
		tb.Fatal("nothing came")
		panic("unreachable")
	}
}

func expect(t *testing.T, calls <-chan call, key string, attempt int) call {
	t.Helper()
	c := receive(t, calls)
	if c.Key != key || c.Attempt != attempt {
		t.Fatalf("ran %q at attempt %d, want %q at attempt %d", c.Key, c.Attempt, key, attempt)
	}
	return c
}

// commit returns once watchers have heard of c.
func commit(tb testing.TB, s store.Store, c *store.Commit) {
	tb.Helper()
	if err := s.Commit(tb.Context(), c); err != nil {
		tb.Fatal(err)
	}
	if err := s.Sync(tb.Context()); err != nil {
		tb.Fatal(err)
	}
}

func add(tb testing.TB, s store.Store, entries ...store.Entry) {
	tb.Helper()
	commit(tb, s, &store.Commit{Adds: entries})
}

// awaitCount waits until an index has n members.
func awaitCount(tb testing.TB, s store.Store, index string, n int) {
	tb.Helper()
	for deadline := time.Now().Add(patience); ; time.Sleep(5 * time.Millisecond) {
		count, err := s.Count(tb.Context(), index)
		if err == nil && count == n {
			return
		}
		if time.Now().After(deadline) {
			tb.Fatalf("%s has %d members (error %v), want %d", index, count, err, n)
		}
	}
}

func awaitEmpty(tb testing.TB, s store.Store) {
	tb.Helper()
	awaitCount(tb, s, dueIndex(queue), 0)
}

// tampered is a store that a test can interfere with.
type tampered struct {
	store.Store
	onCommit func(*store.Commit) error
	onRange  func() ([]string, error)
	foreign  bool // every commit seems to be another replica's
}

func (s tampered) Commit(ctx context.Context, c *store.Commit) error {
	if s.onCommit != nil {
		if err := s.onCommit(c); err != nil {
			return err
		}
	}
	return s.Store.Commit(ctx, c)
}

func (s tampered) Range(ctx context.Context, r store.Range) ([]string, error) {
	if s.onRange != nil {
		return s.onRange()
	}
	return s.Store.Range(ctx, r)
}

func (s tampered) Watch(fn func(store.Change)) func() {
	return s.Store.Watch(func(c store.Change) {
		c.Local = c.Local && !s.foreign
		fn(c)
	})
}
