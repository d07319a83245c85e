package jobs

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/conclave/conclave/internal/store"
	"github.com/conclave/conclave/turnlock"
)

const (
	leaseTTL    = 7 * time.Second // with a busyDelay, within the 10 s in which a dead process's work must pass on
	leaseMargin = time.Second     // the holder stops this long before the lease could end
	renewEvery  = 1500 * time.Millisecond
)

var errBusy = errors.New("another process has this job")

// Job is one run of a key. It belongs to the handler's goroutine.
type Job struct {
	Key     string
	Group   string
	Attempt int // failed attempts before this one: 0 at first

	store    store.Store
	queue    string
	marks    []*mark
	finished atomic.Bool
	putOff   bool // its marks are still in the store, to be tried again shortly

	token   string          // set once the lease may be ours
	held    context.Context //nolint:containedctx // lives exactly as long as the lease
	letGo   context.CancelCauseFunc
	renewal *time.Timer // starts the renewer, which most jobs are too short to need
	renewer sync.WaitGroup
}

// Finish adds the end of the job to c: the removal of its marks and the release of its lease. After a conflict, call
// it again with the new commit. A handler that has called it returns nil only if that commit went through.
func (j *Job) Finish(c *store.Commit) {
	j.finished.Store(true)
	j.removeMarks(c)
	if j.held != nil {
		c.Lock(turnlock.Release(j.leaseKey(), j.token))
	}
}

// Hold commits c together with taking the key's lease, or with a fence if the job has it already. The lease is renewed
// until the job ends, and the returned context is cancelled before it could pass to another. A handler that returns
// Hold's error when another has the lease is run again shortly, and no attempt is counted.
func (j *Job) Hold(ctx context.Context, c *store.Commit) (context.Context, error) {
	if j.held != nil {
		j.Fence(c)
		if err := j.store.Commit(ctx, c); err != nil {
			return ctx, fmt.Errorf("hold %s: %w", j.Key, err)
		}
		return j.held, nil
	}
	if j.token == "" {
		j.token = nonce()
	} else {
		c.Lock(turnlock.Drop(j.leaseKey(), j.token)) // an earlier try may have gone through unanswered
	}
	c.Lock(turnlock.Acquire(j.leaseKey(), j.token, leaseTTL))
	asked := time.Now()
	if err := j.store.Commit(ctx, c); errors.Is(err, turnlock.ErrHeld) {
		j.token = ""
		return ctx, fmt.Errorf("hold %s: %w: %w", j.Key, errBusy, err)
	} else if err != nil {
		return ctx, fmt.Errorf("hold %s: %w", j.Key, err)
	}
	j.held, j.letGo = context.WithCancelCause(ctx)
	j.renewer.Add(1)
	j.renewal = time.AfterFunc(renewEvery-time.Since(asked), func() {
		defer j.renewer.Done()
		j.renew(asked)
	})
	return j.held, nil
}

// Fence lets c through only while the job holds its lease.
func (j *Job) Fence(c *store.Commit) { c.Lock(turnlock.Fence(j.leaseKey(), j.token)) }

// renew keeps the lease until the job lets go. Each term is counted from before the request that won it.
func (j *Job) renew(asked time.Time) {
	left := func() time.Duration { return leaseTTL - leaseMargin - time.Since(asked) }
	expiry := time.AfterFunc(left(), func() { j.letGo(turnlock.ErrLost) })
	defer expiry.Stop()
	tick := time.NewTicker(renewEvery)
	defer tick.Stop()
	for j.held.Err() == nil {
		began := time.Now()
		err := j.store.Commit(j.held, &store.Commit{Locks: []turnlock.Op{turnlock.Renew(j.leaseKey(), j.token, leaseTTL)}})
		if err == nil {
			asked = began
			expiry.Reset(left())
		} else if errors.Is(err, turnlock.ErrLost) && !j.finished.Load() { // else the job's own commit may have released it
			j.letGo(err)
		}
		select {
		case <-j.held.Done():
		case <-tick.C:
		}
	}
}

func (j *Job) stopRenewing() {
	if j.held == nil {
		return
	}
	if j.letGo(nil); !j.renewal.Stop() {
		j.renewer.Wait()
	}
}

func (j *Job) removeMarks(c *store.Commit) {
	index := dueIndex(j.queue)
	for _, m := range j.marks {
		if !m.removed.Load() {
			c.Remove(store.Entry{Index: index, Member: m.member})
		}
	}
}

func (j *Job) leaseKey() string { return "job/" + j.queue + "/" + j.Key }
