package bolt

import (
	"slices"

	"github.com/conclave/conclave/internal/store"
	"github.com/conclave/conclave/turnlock"
)

const (
	maxGroup  = 256     // commits in one frame
	keptFrame = 1 << 20 // the memory of a longer frame is not used again
	recentIDs = 1 << 14 // commits remembered, at least, so that a repeat writes nothing
)

// request is a commit that waits for the writer.
type request struct {
	commit  *store.Commit
	id      store.Version
	applied bool
	err     error
	done    chan struct{}
}

// writer is the state of the one goroutine that writes.
type writer struct {
	store       *Store
	checkpoints uint64
	transaction transaction
	frame       []byte
	seen, older map[store.Version]struct{}
}

func newWriter(s *Store, checkpoints uint64) *writer {
	return &writer{
		store: s, checkpoints: checkpoints, seen: map[store.Version]struct{}{},
		transaction: transaction{pending: map[string]turnlock.Lease{}},
	}
}

func (w *writer) run(closing <-chan struct{}) {
	defer close(w.store.stopped)
	group := make([]*request, 0, maxGroup)
	for {
		select {
		case <-closing:
			if w.store.log.end > 0 {
				_ = w.checkpoint() // failing that, the log still has it all
			}
			return
		case first := <-w.store.queue:
			group = gather(append(group[:0], first), w.store.queue)
			w.serve(group)
			clear(group)
		}
	}
}

func (w *writer) serve(group []*request) {
	if len(w.seen) >= recentIDs {
		w.older, w.seen = w.seen, make(map[store.Version]struct{}, recentIDs)
	}
	failure := w.write(group)
	for _, r := range group {
		switch {
		case failure != nil: // refusals too, since they may rest on a commit that is now undone
			r.err = unavailable(failure)
			if r.applied {
				delete(w.seen, r.id)
			}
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

// write logs the group as one frame. A refusal is its request's error; the result is the disk's.
func (w *writer) write(group []*request) (err error) {
	s, t := w.store, &w.transaction
	defer func() { s.failing.Store(err != nil || s.failing.Load() && len(t.changes) == 0) }()
	if s.log.due() {
		if err := w.checkpoint(); err != nil {
			return err
		}
	}
	if err := w.stage(group); err != nil || len(t.changes) == 0 {
		return err
	}
	frame := slices.Grow(w.frame, frameHeader)[:frameHeader]
	for _, c := range t.changes {
		frame = c.appendTo(frame)
	}
	if cap(frame) <= keptFrame {
		w.frame = frame[:0]
	}
	if err := s.log.append(frame); err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, c := range t.changes {
		if s.recent.set(c.table, c.key, c.value); c.table == indexes {
			count(s.sizes, c.key, c.value)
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
	t.begin(below, w.store.Now())
	for _, r := range group {
		_, seen := w.seen[r.id]
		if _, older := w.older[r.id]; seen || older {
			continue
		}
		if r.err = t.admit(r.commit); r.err == nil {
			t.apply(r.commit, r.id)
			r.applied, w.seen[r.id] = true, struct{}{}
		}
	}
	return nil
}
