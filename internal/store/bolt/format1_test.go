package bolt

import (
	"archive/zip"
	"bytes"
	"flag"
	"os"
	"testing"
	"time"

	"github.com/conclave/conclave/internal/store"
	"github.com/conclave/conclave/turnlock"
)

// Once a release has written format 1, this file never changes: every later release must open it.
var generate = flag.Bool("generate", false, "make the sample of format 1 anew")

const sampleFile = "testdata/format1.zip"

func sampleTime() time.Time { return time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC) }

func TestFormat1IsOpenedAsAKillDuringACheckpointLeftIt(t *testing.T) {
	t.Parallel()
	if *generate {
		makeSample(t)
	}
	sample, err := zip.OpenReader(sampleFile)
	must(t, err)
	defer sample.Close()
	ctx, dir := t.Context(), t.TempDir()
	must(t, os.CopyFS(dir, sample))
	s, err := OpenWithClock(dir, sampleTime)
	must(t, err)
	defer s.Close()

	holds(t, s, "abc")
	members, err := s.Range(ctx, store.Range{Index: "all"})
	must(t, err)
	feed, err := s.ReadFeed(ctx, 0, 10)
	must(t, err)
	if len(members) != 3 || len(feed.Entries) != 3 {
		t.Fatalf("the index has %v and the feed %v", members, feed)
	}
	for i, key := range []string{"a", "b", "c"} {
		record, err := s.Refresh(ctx, key, 0)
		must(t, err)
		lease, err := s.Lease(ctx, key)
		must(t, err)
		if string(record.Value) != key || members[i] != key || string(feed.Entries[i].Value) != key ||
			lease != (turnlock.Lease{Token: key, ExpiresAt: sampleTime().Add(time.Hour)}) {
			t.Errorf("%s has the value %q, the member %q, the feed's %q and the lease %v", key, record.Value, members[i], feed.Entries[i].Value, lease)
		}
	}
}

// makeSample leaves a in the file, b in the log whose checkpoint is under way, and c in the next. Each commit also
// stores something that the next one removes.
func makeSample(t *testing.T) {
	s, err := OpenWithClock(t.TempDir(), sampleTime)
	must(t, err)
	t.Cleanup(func() { must(t, s.Close()) })
	s.CheckpointAfter(1)
	commit := func(key, removed string, added ...string) {
		c := &store.Commit{Deletes: []string{removed}, Removes: []store.Entry{{Index: "all", Member: removed}}, Feed: [][]byte{[]byte(key)}}
		c.Lock(turnlock.Acquire(key, key, time.Hour))
		for _, name := range append(added, key) {
			c.Put(name, []byte(name))
			c.Add(store.Entry{Index: "all", Member: name})
		}
		must(t, s.Commit(t.Context(), c))
	}
	commit("a", "w", "x")
	commit("b", "x", "y")
	for filed := false; !filed; {
		s.mu.RLock()
		filed = len(s.layers) == 1
		s.mu.RUnlock()
	}
	holdCheckpoints(t, s)
	commit("c", "y")

	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	must(t, archive.AddFS(os.DirFS(copyFiles(t, s))))
	must(t, archive.Close())
	must(t, os.WriteFile(sampleFile, packed.Bytes(), 0o600))
}
