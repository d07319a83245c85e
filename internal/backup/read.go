package backup

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/conclave/conclave/internal/store"
)

// importKey has a record from an import's first commit until its last.
const importKey = "import"

// ErrInterrupted is a store that holds only part of a backup.
var ErrInterrupted = errors.New("an import into this store has not finished: wait for it, or run `conclave import` again")

// CheckWhole is ErrInterrupted while an import is under way, and after one that failed.
func CheckWhole(ctx context.Context, s store.Store) error {
	marker, err := s.Refresh(ctx, importKey, 0)
	if err == nil && marker.Version != 0 {
		return ErrInterrupted
	}
	return err
}

// Read loads a backup into a store that is empty or holds an interrupted import. It writes nothing until it has
// verified the whole file. The entries in also are added by the last commit.
func Read(ctx context.Context, r io.ReadSeeker, s store.Store, also ...store.Entry) (*Summary, error) {
	if _, err := Verify(r); err != nil {
		return nil, err
	}
	if _, err := r.Seek(0, io.SeekStart); err != nil {
		return nil, fmt.Errorf("read the export a second time: %w", err)
	}
	commit, err := begin(ctx, s)
	if err != nil {
		return nil, err
	}
	var summary *Summary
	if err = wipe(ctx, s, commit); err == nil {
		summary, err = scan(r, commit)
	}
	if err == nil {
		err = commit(&store.Commit{Deletes: []string{importKey}, Adds: also})
	}
	if err != nil {
		return nil, fmt.Errorf("the import was interrupted, and no server will start until it is run again: %w", err)
	}
	return summary, nil
}

// begin marks the store, and returns the way to commit for as long as no other import has taken it over.
func begin(ctx context.Context, s store.Store) (func(*store.Commit) error, error) {
	marker, err := s.Refresh(ctx, importKey, 0)
	if err != nil {
		return nil, err
	}
	empty, err := s.Empty(ctx)
	if err != nil {
		return nil, err
	}
	if !empty && marker.Version == 0 {
		return nil, fmt.Errorf("%w: import into a data directory or a Redis database on which no server has run", store.ErrNotEmpty)
	}
	commit := func(c *store.Commit) error {
		c.Expect(importKey, marker.Version)
		err := s.Commit(ctx, c)
		if errors.Is(err, store.ErrConflict) {
			return errors.New("another import has begun on this store")
		}
		return err
	}
	first := &store.Commit{}
	if err := first.Save(importKey, s.Now()); err != nil {
		return nil, err
	}
	err = commit(first)
	marker.Version = first.ID()
	return commit, err
}

// wipe removes what an interrupted import has left.
func wipe(ctx context.Context, s store.Store, commit func(*store.Commit) error) error {
	var keys []string
	var entries []store.Entry
	err := s.Export(ctx, func(key string, _ []byte) error {
		if key != importKey {
			keys = append(keys, key)
		}
		return nil
	}, func(e store.Entry) error {
		entries = append(entries, e)
		return nil
	})
	if err != nil {
		return err
	}
	for some := range slices.Chunk(keys, batchItems) {
		if err := commit(&store.Commit{Deletes: some}); err != nil {
			return err
		}
	}
	for some := range slices.Chunk(entries, batchItems) {
		if err := commit(&store.Commit{Removes: some}); err != nil {
			return err
		}
	}
	return nil
}
