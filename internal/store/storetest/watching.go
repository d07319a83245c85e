package storetest

import (
	"fmt"
	"slices"
	"strconv"
	"sync"
	"testing"

	"github.com/conclave/conclave/internal/store"
)

// Listen watches s from now on. The function that it returns syncs, then gives all that was heard so far.
func Listen(tb testing.TB, s store.Store) (heard func() []store.Change) {
	tb.Helper()
	must(tb, s.Sync(tb.Context()))
	var mu sync.Mutex
	var changes []store.Change
	tb.Cleanup(s.Watch(func(change store.Change) {
		mu.Lock()
		defer mu.Unlock()
		changes = append(changes, change)
	}))
	return func() []store.Change {
		tb.Helper()
		must(tb, s.Sync(tb.Context()))
		mu.Lock()
		defer mu.Unlock()
		return slices.Clone(changes)
	}
}

func watchersHearChanges(f fixture) {
	const odd = "+3:\x00\xff"
	heard := Listen(f, f.s)
	f.s.Watch(func(store.Change) { f.Error("a stopped watcher was called") })()
	f.commit(store.Commit{Puts: put("a", "1"), Adds: entries("quiet", "a")})
	f.commit(store.Commit{Adds: append(entries("quiet", "b"), entries("live/i", "a", odd)...)})
	f.commit(store.Commit{Removes: entries("live/i", "a", "absent"), Adds: entries("live/j", ""), Feed: feedOf("x")})
	f.commit(store.Commit{Feed: feedOf("y")})
	f.equal("changes", heard(), []store.Change{
		{Added: entries("live/i", "a", odd), Local: true},
		{Removed: entries("live/i", "a", "absent"), Added: entries("live/j", ""), Fed: true, Local: true},
		{Fed: true, Local: true},
	})
}

func watchersHearInOrder(f fixture) {
	const commits = 300
	heard := Listen(f, f.s)
	f.race(commits, func(i int) error {
		return f.s.Commit(f.ctx, &store.Commit{Adds: entries("live/i", strconv.Itoa(i)), Feed: feedOf(strconv.Itoa(i))})
	})
	var want []store.Change
	for _, entry := range f.feed(0, commits).Entries {
		want = append(want, store.Change{Added: entries("live/i", string(entry.Value)), Fed: true, Local: true})
	}
	f.equal("commits", len(want), commits)
	f.equal("changes, against the feed's order", heard(), want)
}

func syncWaitsForWatchers(f fixture) {
	var heard sync.Map
	defer f.s.Watch(func(change store.Change) {
		for _, e := range change.Added {
			heard.Store(e.Member, true)
		}
	})()
	f.race(1000, func(i int) error {
		member := strconv.Itoa(i)
		if err := f.s.Commit(f.ctx, &store.Commit{Adds: entries("live/i", member)}); err != nil {
			return err
		}
		if err := f.s.Sync(f.ctx); err != nil {
			return err
		}
		if _, ok := heard.Load(member); !ok {
			return fmt.Errorf("commit %d was unheard after Sync", i)
		}
		return nil
	})
}
