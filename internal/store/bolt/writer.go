package bolt

import (
	"github.com/conclave/conclave/internal/store"
	"github.com/conclave/conclave/turnlock"
)

// maxGroup is the most commits in one frame.
const maxGroup = 256

// request is a commit that waits for the writer.
type request struct {
	commit *store.Commit
	err    error
	done   chan struct{}
}

// writer is the state of the one goroutine that writes.
type writer struct {
	store       *Store
	transaction transaction

	checkpointed chan error // nil unless a checkpoint is under way
	lastFailure  error      // of the last checkpoint
	// Nothing is appended until the file has what an earlier process wrote: after a sync that failed, the system may
	// show what the disk does not have.
	reopened bool
}

func newWriter(s *Store) *writer {
	return &writer{
		store: s, reopened: true,
		transaction: transaction{tallies: s.tallies, pending: map[string]turnlock.Lease{}},
	}
}

func (w *writer) run(closing <-chan struct{}) {
	defer close(w.store.stopped)
	group := make([]*request, 0, maxGroup)
	for {
		select {
		case <-closing:
			if w.settle() == nil && w.store.log.end > 0 {
				w.rotate()
				_ = w.settle() // failing that, the logs still have it all
			}
			return
		case err := <-w.checkpointed:
			_ = w.endCheckpoint(err) // commits go on until the log is full, and then meet what has become of it
		case first := <-w.store.queue:
			group = gather(append(group[:0], first), w.store.queue)
			w.serve(group)
			clear(group)
		}
	}
}

func (w *writer) serve(group []*request) {
	failure := w.write(group)
	for _, r := range group {
		switch {
		case failure != nil: // refusals too, since they may rest on a commit that is now undone
			r.err = unavailable(failure)
		case r.err == nil:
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

// write logs the group as one frame. A refusal is its request's error; the result is the disk's.
func (w *writer) write(group []*request) (err error) {
	s, t := w.store, &w.transaction
	defer func() { s.failing.Store(err != nil || s.failing.Load() && len(t.changes) == 0) }()
	if full := s.log.end >= s.log.full; full || w.reopened {
		if err := w.settle(); err != nil {
			return err
		}
		if w.reopened = false; full {
			w.rotate()
		}
	}
	if err := w.stage(group); err != nil || len(t.changes) == 0 {
		return err
	}
	if err := s.log.append(t.frame); err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, c := range t.changes {
		if s.layers[0].set(c.table, c.key, c.value); c.table == indexes {
			s.tallies.count(c.key, c.value)
		}
	}
	return nil
}

func (w *writer) stage(group []*request) error {
	below, err := w.store.borrow()
	if err != nil {
		return err
	}
	defer w.store.giveBack(below)
	t := &w.transaction
	t.begin(below, w.store.log.room(), w.store.Now())
	for _, r := range group {
		if r.err = t.admit(r.commit); r.err == nil {
			t.apply(r.commit)
		}
	}
	return nil
}
