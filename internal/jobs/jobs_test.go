package jobs

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/conclave/conclave/internal/store"
	"github.com/conclave/conclave/internal/store/storetest"
)

func TestMarksShareARunAndOneAddedMeanwhileRunsAgain(t *testing.T) {
	onEachStore(t, func(t *testing.T, s store.Store) {
		handle, calls := scripted(t)
		add(t, s, Mark(queue, "g", "a", s.Now()), Mark(queue, "g", "a", s.Now()), Urgent(queue, "g", "a", s.Now()))
		serve(t, s, Queue{Workers: 4, Handle: handle})
		first := expect(t, calls, "a", 0)

		add(t, s, Mark(queue, "other group", "a", s.Now()), Mark(queue, "g", "b", s.Now()))
		expect(t, calls, "b", 0).answer <- nil // a waits for its own run, although workers are free
		first.answer <- nil
		second := expect(t, calls, "a", 0)
		awaitCount(t, s, dueIndex(queue), 1)
		second.answer <- nil
		awaitEmpty(t, s)
	})
}

func TestLocalMarksRunWithoutARangeRead(t *testing.T) {
	onEachStore(t, func(t *testing.T, s store.Store) {
		handle, calls := scripted(t)
		watching := make(chan struct{})
		started := sync.OnceFunc(func() { close(watching) })
		serve(t, tampered{Store: s, onRange: func() ([]string, error) { started(); return nil, nil }}, Queue{Handle: handle})
		receive(t, watching)

		now := s.Now()
		due := now.Add(300 * time.Millisecond)
		add(t, s, Mark(queue, "g", "now", now), Mark(queue, "g", "soon", due))
		expect(t, calls, "now", 0).answer <- nil
		expect(t, calls, "soon", 0).answer <- nil
		if s.Now().Before(due) {
			t.Error("a future mark ran early")
		}
	})
}

func TestAnothersMarkIsLeftToItsMakerForAWhile(t *testing.T) {
	onEachStore(t, func(t *testing.T, s store.Store) {
		handle, calls := scripted(t)
		add(t, s, Mark(queue, "g", "before the start", s.Now()))
		serve(t, tampered{Store: s, foreign: true}, Queue{Handle: handle})
		expect(t, calls, "before the start", 0).answer <- nil

		made := s.Now()
		add(t, s, Urgent(queue, "g", "theirs", made))
		expect(t, calls, "theirs", 0).answer <- nil
		if waited := s.Now().Sub(made); waited < makersTime-time.Millisecond {
			t.Errorf("taken after %v", waited)
		}
	})
}

func TestGroupsTakeTurnsAndUrgentGoesFirstThenOldest(t *testing.T) {
	onEachStore(t, func(t *testing.T, s store.Store) {
		handle, calls := scripted(t)
		ago := func(n int) time.Time { return s.Now().Add(-time.Duration(n) * time.Minute) }
		add(t, s, Mark(queue, "a", "a new", ago(5)), Mark(queue, "a", "a old", ago(9)), Urgent(queue, "a", "a urgent", ago(0)),
			Mark(queue, "b", "b new", ago(1)), Mark(queue, "b", "b old", ago(2)))
		serve(t, s, Queue{Handle: handle})
		for _, key := range []string{"a urgent", "b old", "a old", "b new", "a new"} {
			expect(t, calls, key, 0).answer <- nil
		}
	})
}

func TestARemovedTimerNeverRunsAndOneAddedAnewDoes(t *testing.T) {
	onEachStore(t, func(t *testing.T, s store.Store) {
		handle, calls := scripted(t)
		due := s.Now()
		add(t, s, Timer(queue, "g", "a", due))
		serve(t, s, Queue{Handle: handle})
		first := expect(t, calls, "a", 0)

		add(t, s, Timer(queue, "g", "cancelled", due.Add(-time.Hour)))
		commit(t, s, &store.Commit{Removes: []store.Entry{Timer(queue, "g", "cancelled", due.Add(-time.Hour)), Timer(queue, "g", "a", due)}})
		add(t, s, Timer(queue, "g", "a", due))
		for !first.marks[0].removed.Load() {
			time.Sleep(time.Millisecond)
		}
		first.answer <- nil
		expect(t, calls, "a", 0).answer <- nil
		awaitEmpty(t, s)
	})
}

func TestAHangingBackloggedGroupDelaysNoOtherAndLosesNothing(t *testing.T) {
	onEachStore(t, func(t *testing.T, s store.Store) {
		const backlog = 2*pageSize + 300
		var want, got []string
		var marks []store.Entry
		for i := range backlog {
			want = append(want, strconv.Itoa(i))
			marks = append(marks, Mark(queue, "big", want[i], time.UnixMilli(int64(i))))
		}
		add(t, s, append(marks, Mark(queue, "small", "small", s.Now()))...)

		small, unhang := make(chan struct{}), make(chan struct{})
		stop := serve(t, s, Queue{Workers: 2, PerGroup: 1, Handle: func(ctx context.Context, job *Job) error {
			if job.Group == "small" {
				close(small)
				return nil
			}
			select {
			case <-unhang:
			case <-ctx.Done():
			}
			got = append(got, job.Key)
			return nil
		}})
		receive(t, small)
		close(unhang)
		awaitEmpty(t, s)
		stop()
		if !slices.Equal(got, want) {
			t.Errorf("the backlog did not run once each and in order: %d runs of %d keys", len(got), backlog)
		}
	})
}

func TestEveryChangeIsSeenByALaterRunOfItsKey(t *testing.T) {
	onEachStore(t, func(t *testing.T, s store.Store) {
		var keys [600]struct{ changes, seen, inside atomic.Int64 }
		stop := serve(t, s, Queue{Workers: 16, PerGroup: 8, Handle: func(_ context.Context, job *Job) error {
			i, err := strconv.Atoi(job.Key)
			if keys[i].inside.Add(1) != 1 {
				t.Errorf("key %d runs twice at a time", i)
			}
			defer keys[i].inside.Add(-1)
			keys[i].seen.Store(keys[i].changes.Load())
			return err
		}})
		for round := range 30 {
			var marks []store.Entry
			for i := round % 3; i < len(keys); i += 1 + round%3 {
				keys[i].changes.Add(1)
				marks = append(marks, Mark(queue, strconv.Itoa(i%2), strconv.Itoa(i), s.Now().Add(time.Duration(i%5)*time.Millisecond)))
			}
			add(t, s, marks...)
		}
		awaitEmpty(t, s)
		stop()
		for i := range keys {
			if seen, changes := keys[i].seen.Load(), keys[i].changes.Load(); seen != changes {
				t.Errorf("key %d saw %d of %d changes", i, seen, changes)
			}
		}
	})
}

func TestShutdownLetsAHandlerEndAndKeepsTheWorkOfOneThatHangs(t *testing.T) {
	onEachStore(t, func(t *testing.T, s store.Store) {
		hanging := Mark(queue, "g", "hangs", s.Now())
		add(t, s, hanging, Mark(queue, "g", "ends", s.Now()))
		started := make(chan string, 2)
		stop := serve(t, s, Queue{Workers: 2, Handle: func(ctx context.Context, job *Job) error {
			started <- job.Key
			if job.Key == "hangs" {
				<-ctx.Done()
			} else {
				time.Sleep(100 * time.Millisecond)
			}
			return ctx.Err()
		}})
		receive(t, started)
		receive(t, started)
		stop()
		left, err := s.Range(t.Context(), store.Range{Index: dueIndex(queue)})
		if err != nil || !slices.Equal(left, []string{hanging.Member}) {
			t.Errorf("left %q, error %v; want only %q", left, err, hanging.Member)
		}
	})
}

func TestWorkOutlastsAStoreOutage(t *testing.T) {
	onEachStore(t, func(t *testing.T, s store.Store) {
		handle, calls := scripted(t)
		var down atomic.Bool
		down.Store(true)
		add(t, s, Mark(queue, "g", "a", s.Now()))
		serve(t, tampered{Store: s, onCommit: func(*store.Commit) error {
			if down.Load() {
				return store.ErrUnavailable
			}
			return nil
		}}, Queue{ParkAfter: 1, Handle: handle})
		expect(t, calls, "a", 0).answer <- errors.New("cannot load")
		again := expect(t, calls, "a", 0)
		down.Store(false)
		again.answer <- nil
		awaitEmpty(t, s)
	})
}

// BenchmarkBacklog drains a stored backlog with an empty handler, so it times the queue and the store's commits.
func BenchmarkBacklog(b *testing.B) {
	for _, groups := range []int{1, 100} {
		b.Run(fmt.Sprintf("groups=%d", groups), func(b *testing.B) {
			s := storetest.Bolt(b)
			marks := make([]store.Entry, b.N)
			for i := range marks {
				marks[i] = Mark(queue, strconv.Itoa(i%groups), strconv.Itoa(i), s.Now())
			}
			for chunk := range slices.Chunk(marks, pageSize) {
				add(b, s, chunk...)
			}
			b.ResetTimer()
			serve(b, s, Queue{Workers: 32, Handle: func(context.Context, *Job) error { return nil }})
			awaitEmpty(b, s)
			b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "jobs/s")
		})
	}
}
