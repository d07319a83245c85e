package storetest

import (
	"errors"
	"fmt"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"github.com/conclave/conclave/internal/store"
	"github.com/conclave/conclave/turnlock"
)

// Contents is what a store exports.
type Contents struct {
	Records map[string]string
	Entries map[store.Entry]bool
}

// Dump exports s.
func Dump(tb testing.TB, s store.Store) Contents {
	tb.Helper()
	contents, err := dump(tb, s, func() {})
	must(tb, err)
	return contents
}

// dump exports s, calls step at each item, and fails if one comes twice.
func dump(tb testing.TB, s store.Store, step func()) (Contents, error) {
	c := Contents{Records: map[string]string{}, Entries: map[store.Entry]bool{}}
	return c, s.Export(tb.Context(), func(key string, value []byte) error {
		if step(); c.Records[key] != "" {
			return fmt.Errorf("record %q was exported twice", key)
		}
		c.Records[key] = string(value)
		return nil
	}, func(e store.Entry) error {
		if step(); c.Entries[e] {
			return fmt.Errorf("entry %q was exported twice", e)
		}
		c.Entries[e] = true
		return nil
	})
}

func exportHoldsRecordsAndEntries(f fixture) {
	f.commit(store.Commit{Locks: []turnlock.Op{turnlock.Acquire("turn", "t", time.Hour)}, Feed: feedOf("x")})
	f.equal("empty, with a lease and a feed", f.empty(), true)
	f.commit(store.Commit{Puts: put("a\x00*", "\xff")})
	f.equal("empty, with a record", f.empty(), false)
	f.commit(store.Commit{Adds: entries("i", "", "a\x00b")})
	f.equal("contents", Dump(f, f.s), Contents{
		Records: map[string]string{"a\x00*": "\xff"},
		Entries: map[store.Entry]bool{{Index: "i"}: true, {Index: "i", Member: "a\x00b"}: true},
	})
}

// fill writes records and entries, over several pages of either store.
func (f fixture) fill(n int) {
	var c store.Commit
	for i := range n {
		name := strconv.Itoa(i)
		c.Put(name, []byte(name))
		c.Add(store.Entry{Index: "all", Member: name}, store.Entry{Index: "own/" + name, Member: name})
	}
	f.commit(c)
}

func exportIgnoresLaterCommits(f fixture) {
	const n, perStep = 600, 10
	f.fill(n)
	want := Dump(f, f.s)
	f.equal("items", len(want.Records)+len(want.Entries), 3*n)
	steps := 0
	got, err := dump(f, f.s, func() {
		if steps++; steps%30 != 1 {
			return
		}
		var c store.Commit
		for i := range perStep {
			gone, changed, added := strconv.Itoa((steps*7+i)%n), strconv.Itoa((steps*13+i)%n), fmt.Sprint("new", steps, i)
			c.Deletes = append(c.Deletes, gone)
			c.Puts = append(append(c.Puts, put(changed, "changed")...), put(added, "added")...)
			c.Remove(store.Entry{Index: "all", Member: gone}, store.Entry{Index: "own/" + gone, Member: gone})
			c.Add(append(entries("all", changed, added), entries(added, added)...)...)
		}
		f.commit(c)
	})
	must(f, err)
	f.equal("contents", got, want)
}

// Each writer moves one token from name to name, so at any instant it has one record and one entry, which agree.
func exportsUnderLoadAreConsistent(f fixture) {
	const filler, writers, exporters = 500, 4, 2
	f.fill(filler)
	move := func(writer, step int) *store.Commit {
		from, to := fmt.Sprint("token", writer, "/", step-1), fmt.Sprint("token", writer, "/", step)
		return &store.Commit{Deletes: []string{from}, Puts: put(to, "1"), Removes: entries("tokens", from), Adds: entries("tokens", to)}
	}
	for writer := range writers {
		f.commit(*move(writer, 0))
	}
	var finished atomic.Int32
	f.race(writers+exporters, func(i int) (err error) {
		if i < writers {
			for step := 1; err == nil && finished.Load() < exporters; step++ {
				err = f.s.Commit(f.ctx, move(i, step))
			}
			return err
		}
		defer finished.Add(1)
		got, err := dump(f, f.s, func() {})
		f.equal("records", len(got.Records), filler+writers)
		f.equal("entries", len(got.Entries), 2*filler+writers)
		for e := range got.Entries {
			f.equal("has a record for "+e.Member, got.Records[e.Member] != "", true)
		}
		return err
	})
}

func exportStopsAtError(f fixture) {
	f.fill(10)
	full, calls := errors.New("no room"), 0
	fail := func() error { calls++; return full }
	recordErr := f.s.Export(f.ctx, func(string, []byte) error { return fail() }, func(store.Entry) error { return nil })
	entryErr := f.s.Export(f.ctx, func(string, []byte) error { return nil }, func(store.Entry) error { return fail() })
	if !errors.Is(recordErr, full) || !errors.Is(entryErr, full) || calls != 2 {
		f.Errorf("got %v and %v after %d calls, want the caller's error after one call each", recordErr, entryErr, calls)
	}
}
