package bolt

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/conclave/conclave/internal/store"
)

func wantRefused(t *testing.T, s *Store, key string) {
	t.Helper()
	if err := s.Commit(t.Context(), &store.Commit{Puts: []store.Put{{Key: key, Value: []byte("1")}}}); !errors.Is(err, store.ErrUnavailable) {
		t.Fatalf("the commit of %s gave %v", key, err)
	}
}

func TestACommitCountsOnlyOnceItIsSynced(t *testing.T) {
	t.Parallel()
	s := open(t, t.TempDir())
	put(t, s, "a")
	s.log.sync = func(*os.File) error { return errors.New("an I/O error") }
	wantRefused(t, s, "b")
	holds(t, s, "a")
	s.log.sync = syncData
	put(t, s, "c", "d")
	holds(t, open(t, crashed(t, s)), "acd")
}

// cramped is a store with a in a log whose checkpoint has failed for want of room, and b in the next, which is full.
func cramped(t *testing.T) (s *Store, makeRoom func()) {
	t.Helper()
	s = open(t, t.TempDir())
	s.CheckpointAfter(1)
	must(t, s.Commit(t.Context(), &store.Commit{Puts: []store.Put{{Key: "a", Value: make([]byte, 20<<20)}}}))
	s.db.MaxSize = 1
	put(t, s, "b")
	wantRefused(t, s, "c")
	return s, func() { s.db.MaxSize = 0 }
}

func TestBothLogsOutlastACloseWhoseCheckpointFails(t *testing.T) {
	t.Parallel()
	s, _ := cramped(t)
	dir := filepath.Dir(s.db.Path())
	must(t, s.Close())
	holds(t, open(t, dir), "ab")
}

func TestAFailedCheckpointIsNotTriedAgainUnderAnExport(t *testing.T) {
	t.Parallel()
	s, makeRoom := cramped(t)
	makeRoom()
	must(t, s.Export(t.Context(), func(string, []byte) error { wantRefused(t, s, "c"); return nil }, nil))
	put(t, s, "d")
	holds(t, open(t, crashed(t, s)), "abd")
}
