package jobs

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/conclave/conclave/internal/store"
)

type throttledError time.Time

func (throttledError) Error() string        { return "throttled" }
func (e throttledError) RetryAt() time.Time { return time.Time(e) }

type stoppedClock struct {
	store.Store
	now time.Time
}

func (c stoppedClock) Now() time.Time { return c.now }

func TestAnOrdinaryWaitStopsAtFiveMinutes(t *testing.T) {
	t.Parallel()
	if wait := backoff(1000, false); wait < 150*time.Second || wait > 5*time.Minute {
		t.Errorf("it is %s", wait)
	}
}

func TestWhatFollowsAnError(t *testing.T) {
	t.Parallel()
	now := time.Unix(1_800_000_000, 0).UTC()
	asked := now.Add(-time.Hour)
	tests := map[string]struct {
		err             error
		before, attempt int
		earliest, last  time.Duration
		asked           time.Time
	}{
		"a first failure waits 1 to 2 s":        {errors.New("no"), 0, 1, time.Second, 2 * time.Second, asked},
		"the wait doubles":                      {errors.New("no"), 3, 4, 8 * time.Second, 16 * time.Second, asked},
		"an urgent wait stops at 30 s":          {errors.New("no"), 999, 1000, 15 * time.Second, 30 * time.Second, asked},
		"a named time is kept and not counted":  {fmt.Errorf("call: %w", throttledError(now.Add(time.Hour))), 2, 2, time.Hour, time.Hour, asked},
		"a time in the past makes no busy loop": {throttledError(asked), 2, 2, busyDelay, busyDelay, asked},
		"no time at all is a failure":           {throttledError{}, 0, 1, time.Second, 2 * time.Second, asked},
		"looking again starts afresh":           {After(time.Minute), 2, 0, time.Minute, time.Minute, now.Add(time.Minute)},
	}
	r := newRunner(stoppedClock{now: now}, slog.New(slog.DiscardHandler), Queue{Name: queue})
	for name, tt := range tests {
		t.Run(name, func(t *testing.T) {
			job := &Job{Key: "k", Attempt: tt.before, marks: []*mark{{request: request{asked: asked, urgent: true}}}}
			next, err := parseMark(r.successor(job, tt.err).Member)
			if err != nil {
				t.Fatal(err)
			}
			if wait := next.due.Sub(now); wait < tt.earliest || wait > tt.last || next.attempt != tt.attempt || !next.asked.Equal(tt.asked) || !next.urgent {
				t.Errorf("got %+v", next.request)
			}
		})
	}
}

func TestAFailureRetriesItsKeyAloneAndRetriesDoNotPileUp(t *testing.T) {
	onEachStore(t, func(t *testing.T, s store.Store) {
		handle, calls := scripted(t)
		add(t, s, Mark(queue, "g", "bad", s.Now().Add(-time.Second)))
		serve(t, s, Queue{Handle: handle})
		expect(t, calls, "bad", 0).answer <- errors.New("no")
		expect(t, calls, "bad", 1).answer <- throttledError(s.Now().Add(time.Hour))

		add(t, s, Mark(queue, "g", "good", s.Now()))
		expect(t, calls, "good", 0).answer <- nil
		awaitCount(t, s, dueIndex(queue), 1)
		add(t, s, Mark(queue, "g", "bad", s.Now()))
		expect(t, calls, "bad", 1).answer <- nil
		awaitEmpty(t, s)
	})
}

func TestAPanickingJobIsParkedAndCanBeRunAgain(t *testing.T) {
	onEachStore(t, func(t *testing.T, s store.Store) {
		const group, key = "a group/é", "a \"key\"\twith\nanything"
		ctx, asked := t.Context(), s.Now().Truncate(time.Second)
		add(t, s, Mark(queue, group, key, asked), Mark(queue, group, key+"2", asked))
		stop := serve(t, s, Queue{ParkAfter: 2, Handle: func(context.Context, *Job) error { panic("boom\t" + strings.Repeat("é", 40_000)) }})
		awaitCount(t, s, parkedIndex(queue), 2)
		stop()
		if stats, err := Stats(ctx, s, queue); err != nil || stats != (QueueStats{Parked: 2}) {
			t.Errorf("stats %+v, error %v", stats, err)
		}

		byKey, after := map[string]ParkedJob{}, ""
		for page, want := range []int{1, 1, 0} {
			parked, err := Parked(ctx, s, queue, after, 1)
			if err != nil || len(parked) != want {
				t.Fatalf("page %d: %v, error %v", page, parked, err)
			}
			for _, job := range parked {
				byKey[job.Key], after = job, job.ID
			}
		}
		got := byKey[key]
		want := ParkedJob{ID: got.ID, Queue: queue, Group: group, Key: key, Attempts: 2, AskedAt: asked, ParkedAt: got.ParkedAt, Error: got.Error}
		if diff := cmp.Diff(want, got); diff != "" || !strings.HasPrefix(got.Error, "panic: boom\té") || !got.ParkedAt.After(asked) {
			t.Fatalf("parked %+v\n%s", got, diff)
		}

		handle, calls := scripted(t)
		serve(t, s, Queue{Handle: handle})
		if err := Unpark(ctx, s, queue, got.ID); err != nil {
			t.Fatal(err)
		}
		expect(t, calls, key, 0).answer <- nil
		for _, id := range []string{got.ID, "", got.ID[:4]} {
			if err := Unpark(ctx, s, queue, id); !errors.Is(err, ErrNotParked) {
				t.Errorf("Unpark(%q) = %v", id, err)
			}
		}
	})
}

func TestStatsCountWhatIsDueOrFailingButNotWhatIsPlanned(t *testing.T) {
	onEachStore(t, func(t *testing.T, s store.Store) {
		now := s.Now().Truncate(time.Second)
		failing := request{due: now.Add(time.Minute), asked: now.Add(-time.Hour), attempt: 9, tag: retryTag, key: "failing"}
		add(t, s, failing.entry(queue), Urgent(queue, "", "a", now), Mark(queue, "", "b", now), Timer(queue, "", "c", now.Add(time.Minute)))
		stats, err := Stats(t.Context(), stoppedClock{s, now}, queue)
		if want := (QueueStats{Backlog: 3, Lag: time.Hour}); err != nil || stats != want {
			t.Errorf("got %+v, error %v; want %+v", stats, err, want)
		}
	})
}
