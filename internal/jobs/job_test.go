package jobs

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"
	"time"

	"github.com/conclave/conclave/internal/store"
	"github.com/conclave/conclave/internal/store/storetest"
	"github.com/conclave/conclave/turnlock"
)

const leaseOfA = "job/" + queue + "/a"

func readLease(t *testing.T, s store.Store) turnlock.Lease {
	t.Helper()
	lease, err := s.Lease(t.Context(), leaseOfA)
	if err != nil {
		t.Fatal(err)
	}
	return lease
}

func TestFinishEndsTheJobInTheHandlersOwnCommit(t *testing.T) {
	onEachStore(t, func(t *testing.T, s store.Store) {
		var commits atomic.Int64
		counted := tampered{Store: s, onCommit: func(c *store.Commit) error {
			if len(c.Removes) > 0 {
				commits.Add(1)
			}
			return nil
		}}
		add(t, s, Mark(queue, "g", "a", s.Now()))
		stop := serve(t, counted, Queue{Handle: func(ctx context.Context, job *Job) error {
			var stale, fresh store.Commit
			stale.Expect("record", 7)
			if _, err := job.Hold(ctx, &stale); !errors.Is(err, store.ErrConflict) {
				t.Errorf("a stale Hold returned %v", err)
			}
			for range 2 { // the second is a fence
				var err error
				if ctx, err = job.Hold(ctx, &store.Commit{}); err != nil {
					t.Error(err)
				}
			}
			stale = store.Commit{Checks: stale.Checks}
			job.Finish(&stale)
			if err := s.Commit(ctx, &stale); !errors.Is(err, store.ErrConflict) {
				t.Errorf("a stale commit returned %v", err)
			}
			job.Finish(&fresh)
			return counted.Commit(ctx, &fresh)
		}})
		awaitEmpty(t, s)
		stop()
		if lease := readLease(t, s); commits.Load() != 1 || lease.Token != "" {
			t.Errorf("%d commits ended the job, leaving the lease %+v", commits.Load(), lease)
		}
	})
}

func TestADeadHoldersWorkPassesOnWithoutCountingAttempts(t *testing.T) {
	onEachStore(t, func(t *testing.T, s store.Store) {
		commit(t, s, &store.Commit{Locks: []turnlock.Op{turnlock.Acquire(leaseOfA, "dead", time.Hour)}})
		add(t, s, Mark(queue, "g", "a", s.Now()))
		tries := make(chan error, 1000)
		serve(t, s, Queue{ParkAfter: 1, Handle: func(ctx context.Context, job *Job) error {
			_, err := job.Hold(ctx, &store.Commit{})
			tries <- err
			return err
		}})
		for range 2 {
			if err := receive(t, tries); !errors.Is(err, turnlock.ErrHeld) {
				t.Fatalf("Hold returned %v", err)
			}
		}
		commit(t, s, &store.Commit{Locks: []turnlock.Op{turnlock.Renew(leaseOfA, "dead", time.Millisecond)}})
		for err := errBusy; err != nil; {
			err = receive(t, tries)
		}
		awaitEmpty(t, s)
		if lease := readLease(t, s); lease.Token != "" {
			t.Errorf("success left the lease %+v", lease)
		}
	})
}

func TestALeaseIsRenewedAndALateHolderIsStoppedAndFenced(t *testing.T) {
	onEachStore(t, func(t *testing.T, s store.Store) {
		job := &Job{Key: "a", store: s, queue: queue}
		defer job.stopRenewing()
		held, err := job.Hold(t.Context(), &store.Commit{})
		if err != nil {
			t.Fatal(err)
		}
		first := readLease(t, s)
		for held.Err() == nil && readLease(t, s).ExpiresAt.Before(first.ExpiresAt.Add(renewEvery/2)) {
			time.Sleep(20 * time.Millisecond)
		}
		commit(t, s, &store.Commit{Locks: []turnlock.Op{turnlock.Release(leaseOfA, first.Token), turnlock.Acquire(leaseOfA, "next", time.Hour)}})
		receive(t, held.Done())

		var fenced, finished store.Commit
		job.Fence(&fenced)
		job.Finish(&finished)
		for _, err := range []error{context.Cause(held), s.Commit(t.Context(), &fenced), s.Commit(t.Context(), &finished)} {
			if !errors.Is(err, turnlock.ErrLost) {
				t.Errorf("got %v, want a lost lease", err)
			}
		}
	})
}

func TestAReplicaThatIsCutOffStopsBeforeAnotherTakesItsJob(t *testing.T) {
	t.Parallel()
	url := storetest.StartRedis(t).URL
	first, second := storetest.OpenRedis(t, url), storetest.OpenRedis(t, url)
	var cut atomic.Bool
	leases := make(chan context.Context, 2)
	hold := func(ctx context.Context, job *Job) error {
		held, err := job.Hold(ctx, &store.Commit{})
		if err != nil {
			return err
		}
		leases <- held
		if cut.CompareAndSwap(false, true) {
			<-held.Done()
		}
		return held.Err()
	}
	serve(t, tampered{Store: first, onCommit: func(*store.Commit) error {
		if cut.Load() {
			return store.ErrUnavailable
		}
		return nil
	}}, Queue{Handle: hold})
	add(t, first, Mark(queue, "g", "a", first.Now()))
	held := receive(t, leases)

	serve(t, second, Queue{Handle: hold})
	receive(t, leases)
	if err := context.Cause(held); !errors.Is(err, turnlock.ErrLost) {
		t.Errorf("when the lease passed on, its first holder had been told %v", err)
	}
	awaitEmpty(t, second)
}
