package storetest

import (
	"fmt"
	"math"
	"strconv"

	"github.com/conclave/conclave/internal/store"
)

func rangesAreOrdered(f fixture) {
	all := []string{"", "(", "+", "10", "9", "B", "a", "a\x00", "a/b", "b", "é"}
	f.commit(store.Commit{Adds: append(entries("i", all...), entries("h", "z")...)})
	f.equal("the last index, reversed", f.members(store.Range{Index: "i", Reverse: true, Limit: 1}), []string{"é"})
	f.commit(store.Commit{Adds: append(entries("i\x01", ""), entries("i/", "a")...)})
	for _, c := range []struct {
		r    store.Range
		want []string
	}{
		{store.Range{Index: "i"}, all},
		{store.Range{Index: "i", Limit: 2}, all[:2]},
		{store.Range{Index: "i", After: "a"}, all[7:]},
		{store.Range{Index: "i", Before: "+"}, all[:2]},
		{store.Range{Index: "i", After: "(", Before: "9"}, []string{"+", "10"}},
		{store.Range{Index: "i", After: "C", Before: "aa"}, []string{"a", "a\x00", "a/b"}},
		{store.Range{Index: "i", Reverse: true, Limit: 2}, []string{"é", "b"}},
		{store.Range{Index: "i", Reverse: true, Before: "+"}, []string{"(", ""}},
		{store.Range{Index: "i", Reverse: true, After: "a", Before: "b"}, []string{"a/b", "a\x00"}},
		{store.Range{Index: "h", Reverse: true}, []string{"z"}},
		{store.Range{Index: "i", After: "b", Before: "a"}, nil},
		{store.Range{Index: "i", After: "é"}, nil},
		{store.Range{Index: "absent"}, nil},
		{store.Range{Index: "absent", Reverse: true}, nil},
	} {
		f.equal(fmt.Sprintf("%+v", c.r), f.members(c.r), c.want)
	}
}

func indexCountsMembersOnce(f fixture) {
	f.commit(store.Commit{Adds: entries("i", "a", "a", "b")})
	f.equal("count", f.count("i"), 2)
	f.commit(store.Commit{Removes: entries("i", "a", "b", "b", "absent"), Adds: entries("i", "a", "c")})
	f.equal("members", f.members(store.Range{Index: "i"}), []string{"a", "c"})
	f.equal("count", f.count("i"), 2)
	f.equal("empty", f.empty(), false)

	var many []store.Entry // over many pages, which the next commit empties and refills
	for n := range 2000 {
		many = append(many, store.Entry{Index: "i", Member: strconv.Itoa(n)})
	}
	f.commit(store.Commit{Adds: many})
	f.commit(store.Commit{Removes: append(many, many...), Adds: many[500:600]})
	f.equal("count", f.count("i"), 102)
	f.commit(store.Commit{Removes: append(many, entries("i", "a", "c")...)})
	f.equal("count", f.count("i"), 0)
	f.equal("empty", f.empty(), true)
}

func feedIsNumbered(f fixture) {
	f.equal("an empty feed", f.feed(0, 10), store.FeedPage{})
	f.commit(store.Commit{Feed: feedOf("a", "b")})
	f.commit(store.Commit{Feed: feedOf("c")})
	all := []store.FeedEntry{{Position: 1, Value: []byte("a")}, {Position: 2, Value: []byte("b")}, {Position: 3, Value: []byte("c")}}
	for _, c := range []struct {
		after uint64
		limit int
		want  []store.FeedEntry
	}{{0, math.MaxInt, all}, {0, 2, all[:2]}, {1, 1, all[1:2]}, {0, 0, nil}, {3, 10, nil}, {math.MaxUint64, 10, nil}} {
		f.equal(fmt.Sprint(c.limit, " after ", c.after), f.feed(c.after, c.limit), store.FeedPage{Entries: c.want, First: 1, Last: 3})
	}
}

func feedIsTrimmed(f fixture) {
	const total = store.FeedLength + 2000
	for n := 0; n < total; {
		var c store.Commit
		for range 2000 {
			n++
			c.Feed = append(c.Feed, []byte(strconv.Itoa(n)))
		}
		f.commit(c)
	}
	page := f.feed(0, 1)
	if kept := page.Last - page.First + 1; page.Last != total || kept < store.FeedLength || page.First == 1 {
		f.Fatalf("the feed runs from %d to %d after %d entries", page.First, page.Last, total)
	}
	oldest := store.FeedEntry{Position: page.First, Value: []byte(strconv.FormatUint(page.First, 10))}
	f.equal("the oldest entry", page.Entries, []store.FeedEntry{oldest})
	f.equal("the newest entry", f.feed(total-1, 5).Entries, []store.FeedEntry{{Position: total, Value: []byte(strconv.Itoa(total))}})
}
