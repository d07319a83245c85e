package bolt

import (
	"bytes"
	"slices"
)

// tally is what is known of an index without reading it.
type tally struct {
	size    int
	highest string // no member sorts after it
}

// tallies has every index with a member, by name.
type tallies map[string]*tally

// tally counts each index's members.
func (v *view) tally() tallies {
	all, cursor := tallies{}, v.cursor(indexes)
	for key, _ := cursor.First(); key != nil; {
		prefix, last, n := key[:bytes.IndexByte(key, 0)+1], key, 0
		for ; bytes.HasPrefix(key, prefix); key, _ = cursor.Next() {
			last, n = key, n+1
		}
		e := decodeEntry(string(last))
		all[e.Index] = &tally{n, e.Member}
	}
	for _, l := range slices.Backward(v.layers) {
		l.sorted[indexes].Scan(func(key string, value []byte) bool {
			all.count(key, value)
			return true
		})
	}
	return all
}

// count takes in one change to an index.
func (all tallies) count(key string, value []byte) {
	e := decodeEntry(key)
	t := all[e.Index]
	if t == nil {
		t = &tally{}
		all[e.Index] = t
	}
	if value != nil {
		t.size, t.highest = t.size+1, max(t.highest, e.Member)
	} else if t.size--; t.size == 0 {
		delete(all, e.Index)
	}
}

func (all tallies) size(index string) int {
	if t := all[index]; t != nil {
		return t.size
	}
	return 0
}
