package bolt

import (
	"bytes"
	"context"
	"math"

	"go.etcd.io/bbolt"

	"github.com/conclave/conclave/internal/store"
	"github.com/conclave/conclave/turnlock"
)

// view runs read on a snapshot. What read takes from it must be copied.
func (s *Store) view(ctx context.Context, read func(*bbolt.Tx) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	tx, err := s.db.Begin(false)
	if err != nil {
		return unavailable(err)
	}
	defer tx.Rollback() //nolint:errcheck // fails only on a transaction that has ended
	return read(tx)
}

// Get implements [store.Store].
func (s *Store) Get(ctx context.Context, keys ...string) ([]store.Record, error) {
	records := make([]store.Record, len(keys))
	err := s.view(ctx, func(tx *bbolt.Tx) error {
		bucket := tx.Bucket(recordBucket)
		for i, key := range keys {
			records[i] = readRecord(bucket, key, 0)
		}
		return nil
	})
	return records, err
}

// Refresh implements [store.Store].
func (s *Store) Refresh(ctx context.Context, key string, known store.Version) (record store.Record, err error) {
	err = s.view(ctx, func(tx *bbolt.Tx) error {
		record = readRecord(tx.Bucket(recordBucket), key, known)
		return nil
	})
	return record, err
}

func readRecord(bucket *bbolt.Bucket, key string, known store.Version) store.Record {
	stored := bucket.Get([]byte(key))
	record := store.Record{Version: store.Version(number(stored))}
	if stored != nil && record.Version != known {
		record.Value = bytes.Clone(stored[numberSize:])
	}
	return record
}

// Lease implements [store.Store].
func (s *Store) Lease(ctx context.Context, key string) (lease turnlock.Lease, err error) {
	err = s.view(ctx, func(tx *bbolt.Tx) error {
		if held := decodeLease(tx.Bucket(leaseBucket).Get([]byte(key))); held.Live(s.Now()) {
			lease = held
		}
		return nil
	})
	return lease, err
}

// Range implements [store.Store].
func (s *Store) Range(ctx context.Context, r store.Range) (members []string, err error) {
	// The keys in range are those from low up to, but not including, high.
	low, high := entryKey(r.Index, r.After), entryKey(r.Index, r.Before)
	if r.After != "" {
		low = append(low, 0)
	}
	if r.Before == "" {
		high[len(r.Index)]++
	}
	err = s.view(ctx, func(tx *bbolt.Tx) error {
		cursor := tx.Bucket(indexBucket).Cursor()
		var key []byte
		step := cursor.Next
		if r.Reverse {
			key, step = seekBefore(cursor, high), cursor.Prev
		} else {
			key, _ = cursor.Seek(low)
		}
		for ; bytes.Compare(low, key) <= 0 && bytes.Compare(key, high) < 0; key, _ = step() {
			if members = append(members, string(key[len(r.Index)+1:])); len(members) == r.Limit {
				break
			}
		}
		return nil
	})
	return members, err
}

func seekBefore(cursor *bbolt.Cursor, bound []byte) (key []byte) {
	if key, _ = cursor.Seek(bound); key == nil {
		key, _ = cursor.Last()
	} else {
		key, _ = cursor.Prev()
	}
	return key
}

// Count implements [store.Store].
func (s *Store) Count(ctx context.Context, index string) (int, error) {
	select {
	case <-s.stopped:
		return 0, errClosed
	default:
		return s.sizes.of(index), ctx.Err()
	}
}

// ReadFeed implements [store.Store].
func (s *Store) ReadFeed(ctx context.Context, after uint64, limit int) (page store.FeedPage, err error) {
	err = s.view(ctx, func(tx *bbolt.Tx) error {
		feed := tx.Bucket(feedBucket)
		cursor := feed.Cursor()
		first, _ := cursor.First()
		page.First, page.Last = number(first), feed.Sequence()
		key, value := cursor.Seek(numbered(min(after, math.MaxUint64-1)+1, nil))
		for ; key != nil && len(page.Entries) < limit; key, value = cursor.Next() {
			page.Entries = append(page.Entries, store.FeedEntry{Position: number(key), Value: bytes.Clone(value)})
		}
		return nil
	})
	return page, err
}

// Export implements [store.Store].
func (s *Store) Export(ctx context.Context, record func(string, []byte) error, entry func(store.Entry) error) error {
	return s.view(ctx, func(tx *bbolt.Tx) error {
		if err := tx.Bucket(recordBucket).ForEach(func(key, stored []byte) error {
			if err := ctx.Err(); err != nil {
				return err
			}
			return record(string(key), bytes.Clone(stored[numberSize:]))
		}); err != nil {
			return err
		}
		return tx.Bucket(indexBucket).ForEach(func(key, _ []byte) error {
			if err := ctx.Err(); err != nil {
				return err
			}
			return entry(decodeEntry(key))
		})
	})
}

// Empty implements [store.Store].
func (s *Store) Empty(ctx context.Context) (empty bool, err error) {
	err = s.view(ctx, func(tx *bbolt.Tx) error {
		record, _ := tx.Bucket(recordBucket).Cursor().First()
		entry, _ := tx.Bucket(indexBucket).Cursor().First()
		empty = record == nil && entry == nil
		return nil
	})
	return empty, err
}
