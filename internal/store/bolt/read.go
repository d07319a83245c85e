package bolt

import (
	"bytes"
	"context"
	"errors"

	"github.com/conclave/conclave/internal/store"
	"github.com/conclave/conclave/turnlock"
)

// read holds commits up while it looks, so look must be quick.
func (s *Store) read(ctx context.Context, look func(*view)) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	s.mu.RLock()
	defer s.mu.RUnlock()
	v, err := s.borrow()
	if err != nil {
		return err
	}
	defer s.giveBack(v)
	look(v)
	return nil
}

// Get implements [store.Store].
func (s *Store) Get(ctx context.Context, keys ...string) ([]store.Record, error) {
	found := make([]store.Record, len(keys))
	return found, s.read(ctx, func(v *view) {
		for i, key := range keys {
			found[i] = decodeRecord(v.get(records, key), 0)
		}
	})
}

// Refresh implements [store.Store].
func (s *Store) Refresh(ctx context.Context, key string, known store.Version) (record store.Record, err error) {
	err = s.read(ctx, func(v *view) { record = decodeRecord(v.get(records, key), known) })
	return record, err
}

func decodeRecord(stored []byte, known store.Version) store.Record {
	record := store.Record{Version: store.Version(number(stored))}
	if stored != nil && record.Version != known {
		record.Value = bytes.Clone(stored[numberSize:])
	}
	return record
}

// Lease implements [store.Store].
func (s *Store) Lease(ctx context.Context, key string) (lease turnlock.Lease, err error) {
	err = s.read(ctx, func(v *view) {
		if held := decodeLease(v.get(leases, key)); held.Live(s.Now()) {
			lease = held
		}
	})
	return lease, err
}

// Range implements [store.Store].
func (s *Store) Range(ctx context.Context, r store.Range) (members []string, err error) {
	keys := span{low: entryKey(r.Index, r.After), high: entryKey(r.Index, r.Before), reverse: r.Reverse}
	if r.After != "" {
		keys.low += "\x00"
	}
	if r.Before == "" {
		keys.high = r.Index + "\x01"
	}
	err = s.read(ctx, func(v *view) {
		v.scan(indexes, keys, func(key string, _ []byte) bool {
			members = append(members, key[len(r.Index)+1:])
			return len(members) != r.Limit
		})
	})
	return members, err
}

// Count implements [store.Store].
func (s *Store) Count(ctx context.Context, index string) (n int, err error) {
	err = s.read(ctx, func(*view) { n = s.tallies.size(index) })
	return n, err
}

// ReadFeed implements [store.Store].
func (s *Store) ReadFeed(ctx context.Context, after uint64, limit int) (page store.FeedPage, err error) {
	err = s.read(ctx, func(v *view) {
		page.Last = v.feedEnd()
		if page.First = firstKept(page.Last); limit == 0 || after >= page.Last {
			return
		}
		v.scan(feed, span{low: feedKey(max(after+1, page.First))}, func(key string, value []byte) bool {
			page.Entries = append(page.Entries, store.FeedEntry{Position: number([]byte(key)), Value: bytes.Clone(value)})
			return len(page.Entries) < limit
		})
	})
	return page, err
}

// Export implements [store.Store].
func (s *Store) Export(ctx context.Context, record func(string, []byte) error, entry func(store.Entry) error) error {
	s.exports.Add(1)
	defer s.exports.Add(-1)
	s.mu.RLock()
	v, err := s.borrow()
	var copies layers
	for _, l := range s.layers {
		copies = append(copies, l.sortedCopy())
	}
	s.mu.RUnlock()
	if err != nil {
		return err
	}
	defer v.close()
	v.layers = copies
	export := func(t table, item func(key string, stored []byte) error) {
		v.scan(t, span{}, func(key string, stored []byte) bool {
			if err = ctx.Err(); err == nil {
				err = item(key, stored)
			}
			return err == nil
		})
	}
	if export(records, func(key string, stored []byte) error { return record(key, decodeRecord(stored, 0).Value) }); err == nil {
		export(indexes, func(key string, _ []byte) error { return entry(decodeEntry(key)) })
	}
	return err
}

// Empty implements [store.Store].
func (s *Store) Empty(ctx context.Context) (bool, error) {
	err := s.Export(ctx, func(string, []byte) error { return store.ErrNotEmpty }, func(store.Entry) error { return store.ErrNotEmpty })
	if errors.Is(err, store.ErrNotEmpty) {
		return false, nil
	}
	return err == nil, err
}
