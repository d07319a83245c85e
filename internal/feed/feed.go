// Package feed streams the store's feed to any number of listeners, as server-sent events.
//
// One goroutine reads the store, and only while somebody listens. It keeps the latest entries in memory, ready to
// send, and each stream takes from them at its own pace; one that has fallen further behind reads the store itself. A
// stream never skips an entry in silence: where some are lost to it, it sends a reset.
package feed

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/conclave/conclave/internal/roster"
	"github.com/conclave/conclave/internal/store"
)

const (
	pageSize  = 512
	kept      = 4096                  // entries in memory, at least
	readGap   = 20 * time.Millisecond // so that a busy feed costs each listener one write for many entries
	readRetry = time.Second
)

// Feed is safe for concurrent use.
type Feed struct {
	store     store.Store
	keepAlive time.Duration
	wake      chan struct{}
	stopped   chan struct{}

	mu        sync.Mutex
	listeners int
	now       window
}

// window is the end of the feed at one moment. Its entries never change, so a copy is read without the lock.
type window struct {
	after   uint64 // the position before the first entry
	entries []entry
	rewinds int           // how often the store has lost entries that it had shown, as in a failover
	rosters int           // how often the roster may have changed
	stale   chan struct{} // closed once there is a newer window
}

func (w *window) last() uint64 { return w.after + uint64(len(w.entries)) }

// New makes a Feed, which is live while Run runs.
func New(s store.Store) *Feed {
	return &Feed{
		store: s, keepAlive: 15 * time.Second, wake: make(chan struct{}, 1), stopped: make(chan struct{}),
		now: window{stale: make(chan struct{})},
	}
}

// Run follows the store until ctx ends, and then ends every stream.
func (f *Feed) Run(ctx context.Context) {
	defer close(f.stopped)
	defer f.store.Watch(f.hear)()
	f.hear(store.Change{Missed: true}) // a stream may be older than the watch
	for {
		select {
		case <-ctx.Done():
			return
		case <-f.wake:
		}
		pause := readGap
		if f.advance(ctx) != nil { // streams learn of an outage when they next check their scope
			pause = readRetry
			f.nudge()
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause):
		}
	}
}

func (f *Feed) hear(change store.Change) {
	if change.Missed || slices.ContainsFunc(change.Added, func(e store.Entry) bool { return e.Index == roster.Changed }) {
		f.update(func(w *window) { w.rosters++ })
	}
	if change.Missed || change.Fed {
		f.nudge()
	}
}

func (f *Feed) nudge() {
	select {
	case f.wake <- struct{}{}:
	default:
	}
}

func (f *Feed) update(edit func(*window)) {
	f.mu.Lock()
	defer f.mu.Unlock()
	edit(&f.now)
	close(f.now.stale)
	f.now.stale = make(chan struct{})
}

func (f *Feed) current() (w window, listeners int) {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.now, f.listeners
}

// join counts a listener in. The first one moves the window, which has stood still, to where the feed now ends.
func (f *Feed) join(last uint64) (leave func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.listeners++; f.listeners == 1 {
		f.now.after, f.now.entries = last, nil
		f.nudge()
	}
	return func() {
		f.mu.Lock()
		defer f.mu.Unlock()
		f.listeners--
	}
}

// advance brings the window up to the end of the feed.
func (f *Feed) advance(ctx context.Context) error {
	for {
		from, listeners := f.current()
		if listeners == 0 {
			return nil
		}
		page, entries, err := f.read(ctx, from.last())
		if err != nil || page.Last == from.last() {
			return err
		}
		f.update(func(w *window) {
			switch {
			case w.last() != from.last(): // a first listener has moved it meanwhile
			case page.Last < w.last(), page.First > w.last()+1:
				w.after, w.entries = page.Last, nil
				if page.Last < from.last() {
					w.rewinds++
				}
			default:
				if extra := len(w.entries) - kept; extra > 0 {
					w.after, w.entries = w.after+uint64(extra), w.entries[extra:]
				}
				w.entries = append(w.entries, entries...)
			}
		})
		if len(entries) < pageSize {
			return nil
		}
	}
}

// read returns once every change to the roster from before these entries has been heard, so that none of them goes
// to a listener who had been shut out by then.
func (f *Feed) read(ctx context.Context, after uint64) (store.FeedPage, []entry, error) {
	page, err := f.store.ReadFeed(ctx, after, pageSize)
	if err == nil && len(page.Entries) > 0 {
		err = f.store.Sync(ctx)
	}
	if err != nil {
		return page, nil, fmt.Errorf("read the feed: %w", err)
	}
	entries := make([]entry, len(page.Entries))
	for i, stored := range page.Entries {
		entries[i] = newEntry(stored)
	}
	return page, entries, nil
}
