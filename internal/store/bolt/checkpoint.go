package bolt

import (
	"cmp"
	"time"

	"go.etcd.io/bbolt"
)

// checkpoint moves the recent changes into the file, where many then share each page that is written, and empties the
// log. After a failure the file may or may not name the next log, so nothing is appended until one has succeeded.
func (w *writer) checkpoint() error {
	s := w.store
	s.closeViews()
	err := s.db.Update(func(tx *bbolt.Tx) error {
		var buckets [tables]*bbolt.Bucket
		for t, name := range bucketNames {
			buckets[t] = tx.Bucket(name)
		}
		buckets[feed].FillPercent = 1 // it only grows at its end
		buckets[records].FillPercent, buckets[indexes].FillPercent = 0.9, 0.9
		err := buckets[records].SetSequence(w.checkpoints + 1)
		s.recent.all(func(t table, key string, value []byte) {
			if value == nil {
				err = cmp.Or(err, buckets[t].Delete([]byte(key)))
			} else {
				err = cmp.Or(err, buckets[t].Put([]byte(key), value))
			}
		})
		return cmp.Or(err, sweepLeases(buckets[leases], s.Now()), trimFeed(buckets[feed]))
	})
	if err != nil {
		return err
	}
	w.checkpoints++
	s.log.restart(w.checkpoints)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.recent, s.idle = newLayer(), make(chan *view, idleViews)
	return nil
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
