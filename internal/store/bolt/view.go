package bolt

import "go.etcd.io/bbolt"

// view is the store at one instant: the recent changes over the file. What is taken from it must be copied.
type view struct {
	recent  *layer
	tx      *bbolt.Tx
	cursors [tables]*bbolt.Cursor
	key     []byte // used again for each look
}

// idleViews is how many views stay open between reads. The file changes only at a checkpoint.
const idleViews = 8

// borrow needs s.mu, unless it is the writer's. The file may then be from before a checkpoint or after it: the recent
// changes cover the difference.
func (s *Store) borrow() (*view, error) {
	select {
	case v := <-s.idle:
		return v, nil
	default:
	}
	tx, err := s.db.Begin(false)
	if err != nil {
		return nil, unavailable(err)
	}
	return &view{recent: s.recent, tx: tx}, nil
}

func (s *Store) giveBack(v *view) {
	select {
	case s.idle <- v:
	default:
		v.close()
	}
}

// closeViews also keeps none open from now on, since bbolt may have to wait for them.
func (s *Store) closeViews() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for len(s.idle) > 0 {
		(<-s.idle).close()
	}
	s.idle = nil
}

func (v *view) cursor(t table) *bbolt.Cursor {
	if v.cursors[t] == nil {
		v.cursors[t] = v.tx.Bucket(bucketNames[t]).Cursor()
	}
	return v.cursors[t]
}

func (v *view) close() { _ = v.tx.Rollback() } // fails only on a transaction that has ended

// get is nil for an absent key.
func (v *view) get(t table, key string) []byte {
	if value, changed := v.recent.get(t, key); changed {
		return value
	}
	v.key = append(v.key[:0], key...)
	if found, value := v.cursor(t).Seek(v.key); found != nil && string(found) == key {
		return value
	}
	return nil
}

// span is the keys from low up to, but not including, high. An empty high is open.
type span struct {
	low, high string
	reverse   bool
}

func (s span) has(key string) bool { return s.low <= key && (s.high == "" || key < s.high) }

// scan yields a span of a sorted table in order, until yield returns false.
func (v *view) scan(t table, s span, yield func(key string, value []byte) bool) {
	cursor, changes := v.cursor(t), v.recent.sorted[t].Iter()
	var filed, filedValue []byte
	var changed bool
	nextFiled, nextChange := cursor.Next, changes.Next
	if s.reverse {
		nextFiled, nextChange = cursor.Prev, changes.Prev
		if filed, _ = cursor.Seek([]byte(s.high)); filed == nil {
			filed, filedValue = cursor.Last()
		} else {
			filed, filedValue = cursor.Prev()
		}
		if changes.Seek(s.high) {
			changed = changes.Prev()
		} else {
			changed = changes.Last()
		}
	} else {
		filed, filedValue = cursor.Seek([]byte(s.low))
		changed = changes.Seek(s.low)
	}
	for filed != nil || changed {
		var key string
		var value []byte
		if changed && (filed == nil || changes.Key() == string(filed) || (changes.Key() < string(filed)) != s.reverse) {
			key, value = changes.Key(), changes.Value()
			changed = nextChange()
		} else {
			key, value = string(filed), filedValue
		}
		if key == string(filed) {
			filed, filedValue = nextFiled()
		}
		if !s.has(key) || value != nil && !yield(key, value) {
			return
		}
	}
}

// feedEnd is the feed's last position.
func (v *view) feedEnd() uint64 {
	if key, _, fed := v.recent.sorted[feed].Max(); fed {
		return number([]byte(key))
	}
	key, _ := v.cursor(feed).Last()
	return number(key)
}
