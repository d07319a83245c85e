package bolt

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"time"

	"go.etcd.io/bbolt"

	"github.com/conclave/conclave/internal/store"
	"github.com/conclave/conclave/turnlock"
)

// feedTrimStep is how many entries leave the feed at once, so that few commits rewrite its old end.
const feedTrimStep = 256

// transaction applies a group of commits, each seeing the ones before it.
type transaction struct {
	records, indexes, leases, feed *bbolt.Bucket

	now     time.Time
	values  *[]byte                   // backs the records that are put, which bbolt needs until the transaction ends
	key     []byte                    // reused for each index key, which bbolt copies
	pending map[string]turnlock.Lease // the locks that the commit just admitted will change
	growth  map[string]int            // by index
	dirty   bool
	err     error // the first write that failed
}

func newTransaction(tx *bbolt.Tx, now time.Time, values *[]byte) *transaction {
	*values = (*values)[:0]
	t := &transaction{
		records: tx.Bucket(recordBucket), indexes: tx.Bucket(indexBucket),
		leases: tx.Bucket(leaseBucket), feed: tx.Bucket(feedBucket),
		now: now, values: values, pending: map[string]turnlock.Lease{}, growth: map[string]int{},
	}
	t.feed.FillPercent = 1 // it only grows at its end
	return t
}

// admit tests c's checks and locks. It writes nothing, so a refusal leaves nothing to undo.
func (t *transaction) admit(c *store.Commit) error {
	for _, check := range c.Checks {
		if store.Version(number(t.records.Get([]byte(check.Key)))) != check.Version {
			return fmt.Errorf("%s: %w", check.Key, store.ErrConflict)
		}
	}
	clear(t.pending)
	for _, op := range c.Locks {
		current, changed := t.pending[op.Key]
		if !changed {
			current = decodeLease(t.leases.Get([]byte(op.Key)))
		}
		next, err := op.Apply(current, t.now)
		if err != nil {
			return fmt.Errorf("%s: %w", op.Key, err)
		}
		if next != current {
			t.pending[op.Key] = next
		}
	}
	return nil
}

// apply writes the commit that was just admitted.
func (t *transaction) apply(c *store.Commit, id store.Version) {
	for key, lease := range t.pending {
		if lease.Live(t.now) {
			t.wrote(t.leases.Put([]byte(key), encodeLease(lease)))
		} else {
			t.wrote(t.leases.Delete([]byte(key)))
		}
	}
	for _, put := range c.Puts {
		t.wrote(t.records.Put([]byte(put.Key), t.record(id, put.Value)))
	}
	for _, key := range c.Deletes {
		t.wrote(t.records.Delete([]byte(key)))
	}
	cursor := t.indexes.Cursor()
	for _, e := range c.Removes {
		if seekExactly(cursor, t.entryKey(e)) {
			t.wrote(cursor.Delete())
			t.growth[e.Index]--
		}
	}
	for _, e := range c.Adds {
		if key := t.entryKey(e); !seekExactly(cursor, key) {
			t.wrote(t.indexes.Put(key, []byte{}))
			t.growth[e.Index]++
		}
	}
	for _, value := range c.Feed {
		t.appendToFeed(value)
	}
}

func (t *transaction) record(id store.Version, value []byte) []byte {
	start := len(*t.values)
	if start+numberSize+len(value) > cap(*t.values) {
		return numbered(uint64(id), value)
	}
	*t.values = append(binary.BigEndian.AppendUint64(*t.values, uint64(id)), value...)
	return (*t.values)[start:]
}

func (t *transaction) entryKey(e store.Entry) []byte {
	t.key = appendEntryKey(t.key[:0], e.Index, e.Member)
	return t.key
}

func seekExactly(cursor *bbolt.Cursor, key []byte) bool {
	found, _ := cursor.Seek(key)
	return bytes.Equal(found, key)
}

func (t *transaction) appendToFeed(value []byte) {
	position, err := t.feed.NextSequence()
	t.wrote(err)
	t.wrote(t.feed.Put(numbered(position, nil), value))
	if position > store.FeedLength && (position-store.FeedLength)%feedTrimStep == 0 {
		for i := range uint64(feedTrimStep) {
			t.wrote(t.feed.Delete(numbered(position-store.FeedLength-i, nil)))
		}
	}
}

func (t *transaction) sweepLeases() {
	var expired [][]byte
	cursor := t.leases.Cursor()
	for key, stored := cursor.First(); key != nil; key, stored = cursor.Next() {
		if !decodeLease(stored).Live(t.now) {
			expired = append(expired, key)
		}
	}
	for _, key := range expired {
		t.wrote(t.leases.Delete(key))
	}
}

func (t *transaction) wrote(err error) {
	t.dirty = true
	if t.err == nil {
		t.err = err
	}
}
