package bolt

import (
	"errors"
	"time"

	"go.etcd.io/bbolt"

	"github.com/conclave/conclave/internal/store"
)

const (
	maxGroup   = 256         // commits in one transaction
	sweepEvery = time.Second // expired leases go with the next write after this long
	probeBytes = 1 << 20     // the room that Ping wants before it calls a disk usable again
	valueBytes = 1 << 20     // room for a usual group's records
	recentIDs  = 1 << 14     // commits remembered, at least, so that a repeat writes nothing
)

// request is a commit that waits for the writer, or without one a probe of the disk.
type request struct {
	commit  *store.Commit
	id      store.Version
	applied bool
	err     error
	done    chan struct{}
}

// writer is the state of the one goroutine that writes.
type writer struct {
	store         *Store
	swept         time.Time
	values        []byte
	recent, older map[store.Version]struct{}
}

func (w *writer) run(closing <-chan struct{}) {
	defer close(w.store.stopped)
	w.recent, w.values = map[store.Version]struct{}{}, make([]byte, 0, valueBytes)
	group := make([]*request, 0, maxGroup)
	for {
		select {
		case <-closing:
			return
		case first := <-w.store.queue:
			group = store.Gather(append(group[:0], first), w.store.queue, maxGroup)
			w.serve(group)
			clear(group)
		}
	}
}

func (w *writer) serve(group []*request) {
	if len(w.recent) >= recentIDs {
		w.older, w.recent = w.recent, make(map[store.Version]struct{}, recentIDs)
	}
	failure := w.write(group)
	for _, r := range group {
		switch {
		case failure != nil: // refusals too, since they may rest on a commit that is now undone
			r.err = unavailable(failure)
			if r.applied {
				delete(w.recent, r.id)
			}
		case r.commit == nil:
			r.err = w.probe()
		case r.applied:
			if change, heard := r.commit.Change(); heard {
				change.Local = true
				w.store.watchers.Tell(change)
			}
		}
	}
	for _, r := range group {
		close(r.done)
	}
}

// write applies the group in one transaction. A refusal is its request's error; the result is the disk's.
func (w *writer) write(group []*request) error {
	tx, err := w.store.db.Begin(true)
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // fails only on a transaction that has ended
	t := newTransaction(tx, w.store.Now(), &w.values)
	for _, r := range group {
		if r.commit == nil || w.seen(r.id) {
			continue
		}
		if r.err = t.admit(r.commit); r.err == nil {
			t.apply(r.commit, r.id)
			r.applied, w.recent[r.id] = true, struct{}{}
		}
	}
	if t.dirty && time.Since(w.swept) > sweepEvery {
		t.sweepLeases()
		w.swept = time.Now()
	}
	if t.err != nil || !t.dirty {
		return t.err
	}
	id := tx.ID()
	if err := tx.Commit(); err != nil {
		w.store.failing.Store(true)
		return errors.Join(err, w.catchUp(id))
	}
	w.store.sizes.grow(t.growth)
	return nil
}

func (w *writer) seen(id store.Version) bool {
	_, recent := w.recent[id]
	_, older := w.older[id]
	return recent || older
}

// catchUp handles a transaction that failed only in its last sync, and so took effect all the same.
func (w *writer) catchUp(failed int) error {
	return w.store.db.View(func(tx *bbolt.Tx) error {
		if tx.ID() != failed {
			return nil
		}
		defer w.store.watchers.Tell(store.Change{Missed: true})
		return w.store.sizes.recount(tx)
	})
}

// probe writes a large value and removes it. A small one could fit in the file's free pages on a full disk.
func (w *writer) probe() error {
	err := w.store.db.Update(func(tx *bbolt.Tx) error {
		bucket, err := tx.CreateBucketIfNotExists(probeBucket)
		if err != nil {
			return err
		}
		return bucket.Put(probeBucket, make([]byte, probeBytes))
	})
	if err == nil {
		err = w.store.db.Update(func(tx *bbolt.Tx) error { return tx.DeleteBucket(probeBucket) })
	}
	if err != nil {
		return unavailable(err)
	}
	w.store.failing.Store(false)
	return nil
}
