package storetest

import (
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/conclave/conclave/internal/store"
	"github.com/conclave/conclave/turnlock"
)

// These cases make many calls at once, which a store may serve together.

func crowdedCommitsEndApart(f fixture) {
	const commits = 600
	outcomes := [...]error{nil, store.ErrConflict, turnlock.ErrLost}
	heard := Listen(f, f.s)
	f.race(commits, func(i int) error {
		name, want := strconv.Itoa(i), outcomes[i%len(outcomes)]
		c := store.Commit{Puts: put(name, name), Adds: entries("live/i", name), Feed: feedOf(name)}
		c.Lock(turnlock.Acquire(name, "t", time.Hour))
		if errors.Is(want, store.ErrConflict) {
			c.Expect(name, 1)
		} else if want != nil {
			c.Lock(turnlock.Fence(name, "other"))
		}
		if err := f.s.Commit(f.ctx, &c); !errors.Is(err, want) {
			return errors.Join(fmt.Errorf("commit %d did not end in %v", i, want), err) //nolint:errorlint // want is no cause
		}
		return nil
	})
	f.race(commits, func(i int) error {
		name, want := strconv.Itoa(i), ""
		if i%len(outcomes) == 0 {
			want = name
		}
		records, err := f.s.Get(f.ctx, "absent", name)
		lease, leaseErr := f.s.Lease(f.ctx, name)
		if err == nil {
			f.equal("records", string(records[0].Value)+"|"+string(records[1].Value), "|"+want)
			f.equal("lock "+name+" is held", lease.Token != "", want != "")
		}
		return errors.Join(err, leaseErr)
	})
	applied := commits / len(outcomes)
	f.equal("entries, feed and changes", []int{f.count("live/i"), len(f.feed(0, commits).Entries), len(heard())}, []int{applied, applied, applied})
}

// Each commit that gets through turns the record and its entry on or off, so the feed must alternate.
func crowdedCommitsSeeEachOther(f fixture) {
	f.race(300, func(i int) error {
		c := store.Commit{Checks: []store.Check{{Key: "a"}}, Puts: put("a", "1"), Adds: entries("i", "a"), Feed: feedOf("on")}
		c.Lock(turnlock.Acquire("a", "t", time.Hour))
		if i%2 == 1 {
			c = store.Commit{Deletes: []string{"a"}, Removes: entries("i", "a"), Feed: feedOf("off")}
			c.Lock(turnlock.Release("a", "t"))
		}
		if err := f.s.Commit(f.ctx, &c); !errors.Is(err, store.ErrConflict) && !errors.Is(err, turnlock.ErrLost) {
			return err
		}
		return nil
	})
	fed := f.feed(0, 300).Entries
	for i, entry := range fed {
		f.equal("entry of the feed", string(entry.Value), [...]string{"on", "off"}[i%2])
	}
	on := len(fed)%2 == 1
	f.equal("record, entry and lock", []bool{f.get("a")[0].Version != 0, f.count("i") == 1, f.lease("a").Token != ""}, []bool{on, on, on})
}

func crowdedReadsAreNeverStale(f fixture) {
	const writers, readersEach, rounds = 4, 4, 25
	f.race(writers, func(writer int) error {
		key := strconv.Itoa(writer)
		var old store.Version
		for round := range rounds {
			c := store.Commit{Puts: put(key, strconv.Itoa(round))}
			if err := f.s.Commit(f.ctx, &c); err != nil {
				return err
			}
			f.race(readersEach, func(int) error {
				got, err := f.s.Refresh(f.ctx, key, old)
				f.equal("record", got, store.Record{Value: c.Puts[0].Value, Version: c.ID()})
				clear(got.Value) // which is this caller's own
				return err
			})
			old = c.ID()
		}
		return nil
	})
}

func manyWritesAreWhole(f fixture) {
	const n = 9000 // more than Lua can unpack at once
	var write, erase store.Commit
	for i := range n {
		name := strconv.Itoa(i)
		write.Put(name, []byte(name))
		write.Adds, write.Feed = append(write.Adds, entries("i", name)...), append(write.Feed, []byte(name))
		erase.Deletes, erase.Removes = append(erase.Deletes, name), append(erase.Removes, entries("i", name)...)
	}
	f.commit(write)
	records, fed := f.get(erase.Deletes...), f.feed(0, n).Entries
	for i, name := range erase.Deletes {
		if string(records[i].Value) != name || string(fed[i].Value) != name {
			f.Fatalf("record %d is %q, and the feed has %q", i, records[i].Value, fed[i].Value)
		}
	}
	f.commit(erase)
	f.equal("empty", f.empty(), true)
}
