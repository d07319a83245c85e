package store

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/goccy/go-json"
)

// Format is the version of the records that this release writes. It is each record's first byte; JSON follows.
const Format = 1

// Encode turns v into a record's value.
func Encode(v any) ([]byte, error) {
	value := bytes.NewBuffer([]byte{Format})
	encoder := json.NewEncoder(value)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(v); err != nil {
		return nil, fmt.Errorf("encode %T: %w", v, err)
	}
	return bytes.TrimSuffix(value.Bytes(), []byte("\n")), nil
}

// Decode reads a record's value into v.
func Decode(value []byte, v any) error {
	if len(value) == 0 || value[0] != Format {
		return fmt.Errorf("decode %T: the record is not in format %d; a later release may have written it", v, Format)
	}
	if err := json.Unmarshal(value[1:], v); err != nil {
		return fmt.Errorf("decode %T: %w", v, err)
	}
	return nil
}

// Load reads the record at key. An absent one is the zero T at version 0.
func Load[T any](ctx context.Context, s Store, key string) (T, Version, error) {
	var v T
	record, err := s.Refresh(ctx, key, 0)
	if err != nil || record.Version == 0 {
		return v, 0, err
	}
	err = Decode(record.Value, &v)
	return v, record.Version, err
}

// Save adds a Put of v, encoded.
func (c *Commit) Save(key string, v any) error {
	value, err := Encode(v)
	if err == nil {
		c.Put(key, value)
	}
	return err
}

// Reindex adds the steps that turn a record's old index entries into its new ones.
func (c *Commit) Reindex(old, next []Entry) {
	for _, e := range old {
		if !slices.Contains(next, e) {
			c.Remove(e)
		}
	}
	for _, e := range next {
		if !slices.Contains(old, e) {
			c.Add(e)
		}
	}
}

// Retry runs load-decide-commit until it ends in anything but ErrConflict. Each conflict is another's success, so
// the loop as a whole always makes progress.
func Retry(ctx context.Context, attempt func() error) error {
	for {
		if err := attempt(); !errors.Is(err, ErrConflict) {
			return err
		}
		if err := ctx.Err(); err != nil {
			return err
		}
	}
}

// Edit commits what edit does to the record at key, which may be absent, with whatever edit adds to the commit.
func Edit[T any](ctx context.Context, s Store, key string, edit func(*T, *Commit) error) error {
	return Retry(ctx, func() error {
		v, version, err := Load[T](ctx, s, key)
		if err != nil {
			return err
		}
		c := &Commit{}
		c.Expect(key, version)
		if err := edit(&v, c); err != nil {
			return err
		}
		if err := c.Save(key, &v); err != nil {
			return err
		}
		return s.Commit(ctx, c)
	})
}
