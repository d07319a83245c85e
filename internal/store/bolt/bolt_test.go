package bolt

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"go.etcd.io/bbolt"

	"github.com/conclave/conclave/internal/store"
	"github.com/conclave/conclave/turnlock"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T, dir string) *Store {
	t.Helper()
	s, err := Open(dir)
	must(t, err)
	t.Cleanup(func() { must(t, s.Close()) })
	return s
}

func TestBadDirectoryIsRefusedByName(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	file := filepath.Join(dir, fileName)
	must(t, os.WriteFile(file, []byte(strings.Repeat("not a database\n", 1000)), 0o600))
	for _, path := range []string{dir, file} {
		if _, err := Open(path); err == nil || !strings.Contains(err.Error(), path) {
			t.Errorf("Open(%s) = %v", path, err)
		}
	}
}

func TestRefusalDoesNotFailItsGroup(t *testing.T) {
	t.Parallel()
	var group []*request
	for _, key := range []string{"first", "a", "a", "b"} {
		var c store.Commit
		c.Expect(key, 0)
		c.Put(key, []byte("1"))
		group = append(group, &request{commit: &c, done: make(chan struct{})})
	}
	s := open(t, t.TempDir())
	newWriter(s).serve(group) // the store's own is idle
	for i, want := range []error{nil, nil, store.ErrConflict, nil} {
		if !errors.Is(group[i].err, want) {
			t.Errorf("commit %d: got %v, want %v", i, group[i].err, want)
		}
	}
	if members, err := s.Get(t.Context(), "a"); err != nil || members[0].Version != group[1].commit.ID() {
		t.Errorf("the record is %v (%v), want the first writer's", members, err)
	}
}

func TestACheckpointLeavesOutExpiredLeasesAndTheOldFeed(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	s := open(t, dir)
	c := store.Commit{Feed: make([][]byte, store.FeedLength+10)}
	c.Lock(turnlock.Acquire("live", "t", time.Hour))
	for i := range 1000 {
		c.Lock(turnlock.Acquire(fmt.Sprint(i), "t", time.Nanosecond))
	}
	must(t, errors.Join(s.Commit(t.Context(), &c), s.Close()))

	must(t, open(t, dir).db.View(func(tx *bbolt.Tx) error {
		if held := tx.Bucket(bucketNames[leases]); held.Stats().KeyN != 1 || held.Get([]byte("live")) == nil {
			return fmt.Errorf("%d leases are left, want the live one", held.Stats().KeyN)
		}
		if n := tx.Bucket(bucketNames[feed]).Stats().KeyN; n != store.FeedLength {
			return fmt.Errorf("the feed has %d entries", n)
		}
		return nil
	}))
}
