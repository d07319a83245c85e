package bolt

import "go.etcd.io/bbolt"

// view is the store at one instant: the recent changes over the file. What is taken from it must be copied.
type view struct {
	layers  layers
	tx      *bbolt.Tx
	cursors [tables]*bbolt.Cursor
	key     []byte // used again for each look
}

// idleViews is how many views stay open between reads. The file changes only at a checkpoint.
const idleViews = 8

// borrow needs s.mu, unless it is the writer's. The file may then be from before a checkpoint or after it: the frozen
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
	return &view{layers: s.layers, tx: tx}, nil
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
	if value, changed := v.layers.get(t, key); changed {
		return value
	}
	v.key = append(v.key[:0], key...)
	if found, value := v.cursor(t).Seek(v.key); found != nil && string(found) == key {
		return value
	}
	return nil
}

// feedEnd is the feed's last position.
func (v *view) feedEnd() uint64 {
	for _, l := range v.layers {
		if key, _, fed := l.sorted[feed].Max(); fed {
			return number([]byte(key))
		}
	}
	key, _ := v.cursor(feed).Last()
	return number(key)
}
