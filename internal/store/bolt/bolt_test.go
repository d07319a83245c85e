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
	s := open(t, t.TempDir())
	writing, err := s.db.Begin(true) // holds the writer back, so that the requests pile up
	must(t, err)
	var group []*request
	for _, key := range []string{"first", "a", "a", "b"} {
		var c store.Commit
		c.Expect(key, 0)
		c.Put(key, []byte("1"))
		group = append(group, &request{commit: &c, id: c.ID(), done: make(chan struct{})})
		s.queue <- group[len(group)-1]
	}
	before := writing.ID()
	must(t, writing.Rollback())
	for i, want := range []error{nil, nil, store.ErrConflict, nil} {
		if <-group[i].done; !errors.Is(group[i].err, want) {
			t.Errorf("commit %d: got %v, want %v", i, group[i].err, want)
		}
	}
	must(t, s.db.View(func(tx *bbolt.Tx) error {
		if used := tx.ID() - before + 1; used > 2 {
			return fmt.Errorf("three commits took %d transactions", used)
		}
		return nil
	}))
}

func TestExpiredLeasesAreSwept(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	s := open(t, dir)
	var c store.Commit
	c.Lock(turnlock.Acquire("live", "t", time.Hour))
	for i := range 1000 {
		c.Lock(turnlock.Acquire(fmt.Sprint(i), "t", time.Nanosecond))
	}
	must(t, errors.Join(s.Commit(t.Context(), &c), s.Close()))

	s = open(t, dir) // its first write sweeps
	must(t, s.Commit(t.Context(), &store.Commit{Feed: [][]byte{{1}}}))
	must(t, s.db.View(func(tx *bbolt.Tx) error {
		if leases := tx.Bucket(leaseBucket); leases.Stats().KeyN != 1 || leases.Get([]byte("live")) == nil {
			return fmt.Errorf("%d leases are left, want the live one", leases.Stats().KeyN)
		}
		return nil
	}))
}
