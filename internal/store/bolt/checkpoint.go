package bolt

import (
	"cmp"
	"time"

	"go.etcd.io/bbolt"
)

// rotate freezes the recent changes, to be moved into the file while the next log takes the commits. It needs the last
// checkpoint to be settled, since the next log is written over the one that was kept for it.
func (w *writer) rotate() {
	s := w.store
	s.log.next()
	s.closeViews()
	s.mu.Lock()
	s.layers = layers{newLayer(), s.layers[0]}
	s.mu.Unlock()
	w.beginCheckpoint()
}

// beginCheckpoint comes after closeViews.
func (w *writer) beginCheckpoint() {
	s, frozen, next, ended := w.store, w.store.layers[1], w.store.log.start, make(chan error, 1)
	w.checkpointed = ended
	go func() {
		ended <- s.db.Update(func(tx *bbolt.Tx) error { return checkpoint(tx, frozen, next, s.Now()) })
	}()
}

// endCheckpoint drops the frozen changes, if the file has them. After a failure it may or may not, so they and their
// log are kept for another try.
func (w *writer) endCheckpoint(err error) error {
	if w.checkpointed, w.lastFailure = nil, err; err != nil {
		return err
	}
	s := w.store
	s.mu.Lock()
	defer s.mu.Unlock()
	s.layers, s.idle = layers{s.layers[0]}, make(chan *view, idleViews)
	return nil
}

// settle returns once the file has the frozen changes.
func (w *writer) settle() error {
	if len(w.store.layers) == 1 {
		return nil
	}
	if w.checkpointed == nil {
		// After a failed sync, bbolt no longer knows which pages the readers from before it need.
		if w.lastFailure != nil && w.store.exports.Load() > 0 {
			return w.lastFailure
		}
		w.store.closeViews()
		w.beginCheckpoint()
	}
	return w.endCheckpoint(<-w.checkpointed)
}

// checkpoint writes changes into the file, where many then share each page, and names the log that follows them.
func checkpoint(tx *bbolt.Tx, changes *layer, next logStart, now time.Time) error {
	var buckets [tables]*bbolt.Bucket
	for t, name := range bucketNames {
		buckets[t] = tx.Bucket(name)
	}
	buckets[feed].FillPercent = 1 // it only grows at its end
	buckets[records].FillPercent, buckets[indexes].FillPercent = 0.9, 0.9
	err := next.save(tx)
	changes.all(func(t table, key string, value []byte) {
		if value == nil {
			err = cmp.Or(err, buckets[t].Delete([]byte(key)))
		} else {
			err = cmp.Or(err, buckets[t].Put([]byte(key), value))
		}
	})
	return cmp.Or(err, sweepLeases(buckets[leases], now), trimFeed(buckets[feed]))
}

func sweepLeases(bucket *bbolt.Bucket, now time.Time) (err error) {
	var expired [][]byte
	cursor := bucket.Cursor()
	for key, stored := cursor.First(); key != nil; key, stored = cursor.Next() {
		if !decodeLease(stored).Live(now) {
			expired = append(expired, key)
		}
	}
	for _, key := range expired {
		err = cmp.Or(err, bucket.Delete(key))
	}
	return err
}

func trimFeed(bucket *bbolt.Bucket) (err error) {
	first, _ := bucket.Cursor().First()
	last, _ := bucket.Cursor().Last()
	for position := number(first); position < firstKept(number(last)); position++ {
		err = cmp.Or(err, bucket.Delete(numbered(position, nil)))
	}
	return err
}
