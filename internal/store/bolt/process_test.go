//go:build linux || darwin

package bolt

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/conclave/conclave/internal/store"
	"github.com/conclave/conclave/turnlock"
)

// childDir is set when the test binary runs as another test's second process.
const childDir = "BOLT_TEST_CHILD_DIR"

// child runs the calling test again in a process of its own.
func child(t *testing.T, dir string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	cmd.Env = append(os.Environ(), childDir+"="+dir)
	return cmd
}

// linked writes a record, an entry, a lease and a feed entry that belong together.
func linked(key string, size int) *store.Commit {
	return &store.Commit{
		Locks: []turnlock.Op{turnlock.Acquire(key, key, time.Hour)},
		Puts:  []store.Put{{Key: key, Value: make([]byte, size)}},
		Adds:  []store.Entry{{Index: "all", Member: key}},
		Feed:  [][]byte{[]byte(key)},
	}
}

// holdsWhole checks that s has the acknowledged commits, and part of none.
func holdsWhole(t *testing.T, s *Store, acknowledged []string) {
	t.Helper()
	ctx := t.Context()
	members, err := s.Range(ctx, store.Range{Index: "all"})
	must(t, err)
	for _, key := range append(members, acknowledged...) {
		record, err := s.Refresh(ctx, key, 0)
		must(t, err)
		if lease, err := s.Lease(ctx, key); record.Version == 0 || lease.Token != key {
			t.Fatalf("%s has version %d and lease %v (%v)", key, record.Version, lease, err)
		}
	}
	records := 0
	must(t, s.Export(ctx, func(string, []byte) error { records++; return nil }, func(store.Entry) error { return nil }))
	count, countErr := s.Count(ctx, "all")
	feed, feedErr := s.ReadFeed(ctx, 0, 0)
	must(t, errors.Join(countErr, feedErr))
	if n := len(members); count != n || records != n || feed.Last != uint64(n) {
		t.Fatalf("%d members, but a count of %d, %d records and %d in the feed", n, count, records, feed.Last)
	}
}

func TestAcknowledgedCommitsSurviveKill(t *testing.T) {
	t.Parallel()
	if dir := os.Getenv(childDir); dir != "" {
		s := open(t, dir)
		s.CheckpointAfter(20_000) // so that some kills fall in a checkpoint
		writeUntilKilled(t, s)
		return
	}
	dir := filepath.Join(t.TempDir(), "data")
	var acknowledged []string
	for round := range 5 {
		cmd := child(t, dir)
		output, err := cmd.StdoutPipe()
		must(t, err)
		must(t, cmd.Start())
		goal := len(acknowledged) + 50 + 37*round
		for lines := bufio.NewScanner(output); lines.Scan(); {
			if acknowledged = append(acknowledged, lines.Text()); len(acknowledged) == goal {
				if _, err := Open(dir); err == nil || !strings.Contains(err.Error(), "in use by another conclave process") {
					t.Errorf("a second process got %v", err)
				}
				must(t, cmd.Process.Kill())
			}
		}
		if err := cmd.Wait(); len(acknowledged) < goal {
			t.Fatalf("the writer ended by itself (%v): %q", err, acknowledged)
		}
		s := open(t, dir)
		holdsWhole(t, s, acknowledged)
		must(t, s.Close())
	}
	if info, err := os.Stat(dir); err != nil || info.Mode().Perm() != 0o700 {
		t.Errorf("the directory is not private: %v, %v", info, err)
	}
}

func writeUntilKilled(t *testing.T, s *Store) {
	var writers sync.WaitGroup
	for writer := range 8 {
		writers.Go(func() {
			for n := 0; ; n++ {
				key := fmt.Sprint(os.Getpid(), writer, n)
				if err := s.Commit(t.Context(), linked(key, 1000)); err != nil {
					t.Error(err)
					return
				}
				_, _ = io.WriteString(os.Stdout, key+"\n")
			}
		})
	}
	writers.Wait()
}
