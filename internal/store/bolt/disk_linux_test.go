package bolt_test

import (
	"errors"
	"strconv"
	"syscall"
	"testing"

	"github.com/conclave/conclave/internal/store"
	"github.com/conclave/conclave/internal/store/bolt"
)

// The limit on a file's size is the whole process's, so this test does not run in parallel.
func TestAFullDiskRefusesCommitsWholeUntilThereIsRoom(t *testing.T) {
	ctx, dir := t.Context(), t.TempDir()
	s, err := bolt.Open(dir)
	ok(t, err)
	var roomy syscall.Rlimit
	ok(t, syscall.Getrlimit(syscall.RLIMIT_FSIZE, &roomy))
	ok(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 20 << 20, Max: roomy.Max}))
	makeRoom := func() { ok(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &roomy)) }
	defer makeRoom()

	write := func(n int) error {
		key := strconv.Itoa(n)
		return s.Commit(ctx, &store.Commit{Puts: []store.Put{{Key: key, Value: make([]byte, 32<<10)}}, Adds: []store.Entry{{Index: "all", Member: key}}})
	}
	kept := 0
	for err = write(kept); err == nil && kept < 2000; err = write(kept) {
		kept++
	}
	if !errors.Is(err, store.ErrUnavailable) || !errors.Is(s.Ping(ctx), store.ErrUnavailable) {
		t.Fatalf("after %d commits: %v, and Ping gives %v", kept, err, s.Ping(ctx))
	}
	holdsWhatWasKept := func() {
		t.Helper()
		records, err := s.Get(ctx, strconv.Itoa(kept-1), strconv.Itoa(kept))
		ok(t, err)
		if n, _ := s.Count(ctx, "all"); n != kept || records[0].Version == 0 || records[1].Version != 0 {
			t.Fatalf("%d commits were acknowledged; the index has %d, the last record version %d and the next %d", kept, n, records[0].Version, records[1].Version)
		}
	}
	holdsWhatWasKept()
	ok(t, s.Close())
	s, err = bolt.Open(dir)
	ok(t, err)
	defer s.Close()
	holdsWhatWasKept()

	for write(kept) == nil {
		kept++
	}
	makeRoom()
	ok(t, s.Ping(ctx))
	ok(t, write(kept))
	kept++
	holdsWhatWasKept()
}

func ok(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
