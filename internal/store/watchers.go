package store

import (
	"slices"
	"sync"
)

// Watchers is the fan-out behind [Store.Watch]. Its zero value is ready.
type Watchers struct {
	mu  sync.Mutex
	fns []*func(Change)
}

// Watch adds fn. Once stop has returned, fn is not running and is not called again.
func (w *Watchers) Watch(fn func(Change)) (stop func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.fns = append(w.fns, &fn)
	return func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.fns = slices.DeleteFunc(w.fns, func(other *func(Change)) bool { return other == &fn })
	}
}

// Tell calls every watcher with the change.
func (w *Watchers) Tell(change Change) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, fn := range w.fns {
		(*fn)(change)
	}
}

// Change is what watchers hear of the commit, and whether they hear of it at all.
func (c *Commit) Change() (Change, bool) {
	change := Change{Removed: watched(c.Removes), Added: watched(c.Adds), Fed: len(c.Feed) > 0}
	return change, change.Fed || len(change.Removed)+len(change.Added) > 0
}

func watched(entries []Entry) []Entry {
	var kept []Entry
	for _, e := range entries {
		if e.Watched() {
			kept = append(kept, e)
		}
	}
	return kept
}
