package bolt

import (
	"github.com/tidwall/btree"
	"go.etcd.io/bbolt"
)

// span is the keys from low up to, but not including, high. An empty high is open.
type span struct {
	low, high string
	reverse   bool
}

func (s span) has(key string) bool { return s.low <= key && (s.high == "" || key < s.high) }

func (s span) precedes(a, b string) bool { return s.reverse && a > b || !s.reverse && a < b }

// scan yields a span of a sorted table in order, until yield returns false.
func (v *view) scan(t table, s span, yield func(key string, value []byte) bool) {
	walks := make([]walk, 0, 3)
	for _, l := range v.layers {
		walks = append(walks, walkLayer(&l.sorted[t], s))
	}
	walks = append(walks, walkFile(v.cursor(t), s))
	for {
		var first *walk // of equal keys, the newest
		for i := range walks {
			if w := &walks[i]; w.more && (first == nil || s.precedes(w.key, first.key)) {
				first = w
			}
		}
		if first == nil {
			return
		}
		key, value := first.key, first.value
		if !s.has(key) || value != nil && !yield(key, value) {
			return
		}
		for i := range walks {
			if w := &walks[i]; w.more && w.key == key {
				w.step(s.reverse)
			}
		}
	}
}

// walk is a place in the file, or without a cursor in a layer.
type walk struct {
	cursor  *bbolt.Cursor
	changes btree.MapIter[string, []byte]

	more  bool
	key   string
	value []byte
}

func walkFile(cursor *bbolt.Cursor, s span) walk {
	w := walk{cursor: cursor}
	if !s.reverse {
		w.inFile(cursor.Seek([]byte(s.low)))
	} else if above, _ := cursor.Seek([]byte(s.high)); above != nil {
		w.inFile(cursor.Prev())
	} else {
		w.inFile(cursor.Last())
	}
	return w
}

func walkLayer(changes *btree.Map[string, []byte], s span) walk {
	w := walk{changes: changes.Iter()}
	switch {
	case !s.reverse:
		w.inLayer(w.changes.Seek(s.low))
	case w.changes.Seek(s.high):
		w.inLayer(w.changes.Prev())
	default:
		w.inLayer(w.changes.Last())
	}
	return w
}

func (w *walk) step(reverse bool) {
	switch {
	case w.cursor != nil && reverse:
		w.inFile(w.cursor.Prev())
	case w.cursor != nil:
		w.inFile(w.cursor.Next())
	case reverse:
		w.inLayer(w.changes.Prev())
	default:
		w.inLayer(w.changes.Next())
	}
}

func (w *walk) inFile(key, value []byte) { w.more, w.key, w.value = key != nil, string(key), value }

func (w *walk) inLayer(more bool) {
	if w.more = more; more {
		w.key, w.value = w.changes.Key(), w.changes.Value()
	}
}
