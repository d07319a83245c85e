package storetest

import (
	"context"
	"errors"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/conclave/conclave/internal/store"
	"github.com/conclave/conclave/turnlock"
)

func recordsCarryVersions(f fixture) {
	const odd = "{x} *\x00\xff\r\né"
	must(f, f.s.Ping(f.ctx))
	first := f.commit(store.Commit{Puts: append(put("a", "1"), put(odd, odd)...)})
	second := f.commit(store.Commit{Puts: put("a", "2")})
	want := []store.Record{{Value: []byte(odd), Version: first}, {}, {Value: []byte("2"), Version: second}}
	got := f.get(odd, "absent", "a")
	f.equal("records", got, want)
	got[0].Value[0]++
	f.equal("records after the caller changed its copy", f.get(odd, "absent", "a"), want)
	f.equal("no keys", f.get(), []store.Record{})

	f.commit(store.Commit{Puts: put("b", "1"), Deletes: []string{"a", "b", "absent"}})
	f.equal("deleted records", f.get("a", "b"), []store.Record{{}, {}})
}

func refreshSkipsKnownValue(f fixture) {
	old := f.commit(store.Commit{Puts: put("a", "1")})
	current := f.commit(store.Commit{Puts: put("a", "2")})
	for _, c := range []struct {
		name, key string
		known     store.Version
		want      store.Record
	}{
		{"nothing known", "a", 0, store.Record{Value: []byte("2"), Version: current}},
		{"an old version known", "a", old, store.Record{Value: []byte("2"), Version: current}},
		{"the current version known", "a", current, store.Record{Version: current}},
		{"absent", "b", 0, store.Record{}},
		{"absent, though once known", "b", old, store.Record{}},
	} {
		got, err := f.s.Refresh(f.ctx, c.key, c.known)
		must(f, err)
		f.equal(c.name, got, c.want)
	}
}

func staleCheckConflicts(f fixture) {
	write := func(v store.Version) store.Commit {
		return store.Commit{Checks: []store.Check{{Key: "a", Version: v}}, Puts: put("a", "same")}
	}
	first := f.commit(write(0))
	f.refused(write(0), store.ErrConflict)
	second := f.commit(write(first))
	f.refused(write(first), store.ErrConflict)
	f.commit(store.Commit{Deletes: []string{"a"}})
	f.refused(write(second), store.ErrConflict)
	f.commit(write(0))
	f.refused(write(first), store.ErrConflict)
}

// everything is a commit with a step of each kind that writes.
func everything() store.Commit {
	return store.Commit{
		Locks: []turnlock.Op{turnlock.Acquire("new", "t", time.Hour)},
		Puts:  put("new", "1"), Deletes: []string{"old"},
		Removes: entries("live/i", "old"), Adds: entries("live/i", "new"), Feed: feedOf("new"),
	}
}

// untouchedBy checks that what attempt does with [everything] leaves no trace.
func (f fixture) untouchedBy(attempt func()) {
	f.commit(store.Commit{Puts: put("old", "1"), Adds: entries("live/i", "old")})
	before, heard := Dump(f, f.s), Listen(f, f.s)
	attempt()
	f.equal("contents", Dump(f, f.s), before)
	f.equal("count", f.count("live/i"), 1)
	f.equal("lease", f.lease("new"), turnlock.Lease{})
	f.equal("feed", f.feed(0, 10), store.FeedPage{})
	f.equal("changes", heard(), []store.Change(nil))
}

func refusedCommitWritesNothing(f fixture) {
	f.commit(locks(turnlock.Acquire("held", "other", time.Hour)))
	f.untouchedBy(func() {
		c := everything()
		c.Lock(turnlock.Acquire("held", "t", time.Hour))
		f.refused(c, turnlock.ErrHeld)
		c.Expect("absent", 0)
		c.Expect("old", 0)
		f.refused(c, store.ErrConflict) // checks come before locks
		c = everything()
		c.Lock(turnlock.Release("held", "t"))
		f.refused(c, turnlock.ErrLost)
	})
}

func invalidCommitWritesNothing(f fixture) {
	f.untouchedBy(func() {
		c := everything()
		c.Put(strings.Repeat("k", store.MaxKeyBytes+1), []byte("1"))
		if err := f.s.Commit(f.ctx, &c); err == nil || errors.Is(err, store.ErrUnavailable) {
			f.Errorf("got %v, want a refusal", err)
		}
	})
}

func cancelledCallWritesNothing(f fixture) {
	ctx, cancel := context.WithCancel(f.ctx)
	cancel()
	f.untouchedBy(func() {
		if err := f.s.Commit(ctx, new(everything())); !errors.Is(err, context.Canceled) {
			f.Errorf("got %v, want context.Canceled", err)
		}
	})
}

func racingWritersLoseNothing(f fixture) {
	const writers, each = 8, 10
	f.race(writers, func(int) error {
		for range each {
			if err := store.Retry(f.ctx, func() error {
				n, version, err := store.Load[int](f.ctx, f.s, "n")
				if err != nil {
					return err
				}
				c := store.Commit{Feed: feedOf("x")}
				c.Expect("n", version)
				return errors.Join(c.Save("n", n+1), f.s.Commit(f.ctx, &c))
			}); err != nil {
				return err
			}
		}
		return nil
	})
	n, _, err := store.Load[int](f.ctx, f.s, "n")
	must(f, err)
	f.equal("sum", n, writers*each)
	f.equal("feed length", f.feed(0, 0).Last, uint64(writers*each))
}

// race runs n calls of run at once, and waits for them.
func (f fixture) race(n int, run func(i int) error) {
	var group sync.WaitGroup
	start := make(chan struct{})
	for i := range n {
		group.Go(func() {
			<-start
			if err := run(i); err != nil {
				f.Error(err)
			}
		})
	}
	close(start)
	group.Wait()
}

func largeCommitIsWhole(f fixture) {
	const n = 10_000 // more than Lua can unpack at once
	key, value := strings.Repeat("k", store.MaxKeyBytes), strings.Repeat("v", 4<<20)
	c := store.Commit{Puts: put(key, value), Adds: entries("j", key[1:])}
	for i := range n {
		c.Add(store.Entry{Index: "i", Member: strconv.Itoa(i)})
	}
	f.commit(c)
	f.equal("count", f.count("i"), n)
	f.equal("long member kept", f.members(store.Range{Index: "j"})[0] == key[1:], true)
	f.equal("long value kept", string(f.get(key)[0].Value) == value, true)
}

func closedStoreIsUnavailable(f fixture) {
	must(f, f.s.Close())
	_, getErr := f.s.Get(f.ctx, "a")
	_, countErr := f.s.Count(f.ctx, "i")
	for _, err := range []error{getErr, countErr, f.s.Ping(f.ctx), f.s.Commit(f.ctx, new(everything()))} {
		if !errors.Is(err, store.ErrUnavailable) {
			f.Errorf("got %v, want ErrUnavailable", err)
		}
	}
}
