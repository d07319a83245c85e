// Package journal stores the records whose history matters. Each change to one appends its events to the record's
// hash chain and to the live feed, and brings its index entries up to date, all in one commit.
//
// Whatever else belongs to a record has a key that starts with the record's and a slash.
package journal

import (
	"bytes"
	"context"
	"fmt"

	"github.com/conclave/conclave/internal/store"
	"github.com/conclave/conclave/internal/wire"
	"github.com/conclave/conclave/thread"
)

// Chains is the index of every journalled record's key.
const Chains = "chains"

// Doc is a journalled record.
type Doc[T any] struct {
	Value   T             `json:"value"`
	Head    Head          `json:"head"`
	Indexed []store.Entry `json:"indexed,omitempty"`

	Key     string        `json:"-"`
	Version store.Version `json:"-"` // 0 if it has never been stored

	stored []byte
}

// Open decodes a record that has been read. An absent one gives the zero T.
func Open[T any](key string, record store.Record) (*Doc[T], error) {
	doc := &Doc[T]{}
	if record.Version != 0 {
		if err := store.Decode(record.Value, doc); err != nil {
			return nil, fmt.Errorf("read %s: %w", key, err)
		}
	}
	doc.Key, doc.Version, doc.stored = key, record.Version, record.Value
	return doc, nil
}

// Record is what the Doc was read from, or has been staged as.
func (d *Doc[T]) Record() store.Record { return store.Record{Value: d.stored, Version: d.Version} }

// Load reads a record.
func Load[T any](ctx context.Context, s store.Store, key string) (*Doc[T], error) {
	record, err := s.Refresh(ctx, key, 0)
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", key, err)
	}
	return Open[T](key, record)
}

// LoadAll reads records in one call, and leaves out those that are absent.
func LoadAll[T any](ctx context.Context, s store.Store, ids []string, keyOf func(id string) string) ([]*Doc[T], error) {
	keys := make([]string, len(ids))
	for i, id := range ids {
		keys[i] = keyOf(id)
	}
	records, err := s.Get(ctx, keys...)
	if err != nil {
		return nil, err
	}
	docs := make([]*Doc[T], 0, len(keys))
	for i, record := range records {
		if record.Version == 0 {
			continue
		}
		doc, err := Open[T](keys[i], record)
		if err != nil {
			return nil, err
		}
		docs = append(docs, doc)
	}
	return docs, nil
}

// Stage adds the record as it now is to c, with its events and index entries, on condition that nobody has changed
// it since it was read. It reports whether anything differs. The Doc then stands for what c will store.
func (d *Doc[T]) Stage(c *store.Commit, events []thread.Event, entries []store.Entry) (bool, error) {
	c.Expect(d.Key, d.Version)
	for i := range events {
		if err := d.Head.extend(c, d.Key, &events[i]); err != nil {
			return false, err
		}
	}
	c.Reindex(d.Indexed, entries)
	d.Indexed = entries
	value, err := store.Encode(d)
	if err != nil || bytes.Equal(value, d.stored) {
		return false, err
	}
	if d.Version == 0 {
		c.Add(store.Entry{Index: Chains, Member: d.Key})
	}
	c.Put(d.Key, value)
	d.Version, d.stored = c.ID(), value
	return true, nil
}

// Erase adds the removal of the record and its index entries to c, on condition that nobody has changed it since it
// was read. What is stored below it, its chain included, is for the caller to remove.
func (d *Doc[T]) Erase(c *store.Commit) {
	c.Expect(d.Key, d.Version)
	c.Deletes = append(c.Deletes, d.Key)
	c.Remove(d.Indexed...)
	c.Remove(store.Entry{Index: Chains, Member: d.Key})
}

// Announce adds a notice of each event to the feed; about says what they happened to.
func Announce(c *store.Commit, about wire.Notice, events []thread.Event) error {
	for i := range events {
		about.Type, about.At, about.Actor = events[i].Type, events[i].At, events[i].Actor
		value, err := store.Encode(&about)
		if err != nil {
			return err
		}
		c.Feed = append(c.Feed, value)
	}
	return nil
}
