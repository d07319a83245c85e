package bolt

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/conclave/conclave/internal/store"
)

// crashed is a copy of an idle store's files, as a kill would leave them.
func crashed(t *testing.T, s *Store) string {
	t.Helper()
	defer holdCheckpoints(t, s)()
	return copyFiles(t, s)
}

func copyFiles(t *testing.T, s *Store) string {
	t.Helper()
	copied := t.TempDir()
	must(t, os.CopyFS(copied, os.DirFS(filepath.Dir(s.db.Path()))))
	return copied
}

// holdCheckpoints has them wait, as a slow disk would.
func holdCheckpoints(t *testing.T, s *Store) (release func()) {
	t.Helper()
	tx, err := s.db.Begin(true)
	must(t, err)
	release = func() { _ = tx.Rollback() }
	t.Cleanup(release)
	return release
}

func put(t *testing.T, s *Store, keys ...string) {
	t.Helper()
	for _, key := range keys {
		must(t, s.Commit(t.Context(), &store.Commit{Puts: []store.Put{{Key: key, Value: []byte("1")}}}))
	}
}

func holds(t *testing.T, s *Store, want string) {
	t.Helper()
	got := ""
	must(t, s.Export(t.Context(), func(key string, _ []byte) error { got += key; return nil }, func(store.Entry) error { return nil }))
	if got != want {
		t.Errorf("the store holds %q, want %q", got, want)
	}
}

// tear changes one byte of a log.
func tear(t *testing.T, path string, at int64) {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	data[at] ^= 0x55
	must(t, os.WriteFile(path, data, 0o600))
}

// model is what a store should hold.
type model struct {
	records map[string]string
	members map[string]bool
	fed     int
}

func (m *model) randomCommit(r *rand.Rand) *store.Commit {
	c, name := &store.Commit{}, func() string { return strconv.Itoa(r.IntN(30)) }
	for range r.IntN(4) {
		c.Put(name(), []byte(name()))
	}
	for range r.IntN(3) {
		c.Deletes = append(c.Deletes, name())
		c.Remove(store.Entry{Index: "i", Member: name()}, store.Entry{Index: "i", Member: name()})
	}
	for range r.IntN(4) {
		c.Add(store.Entry{Index: "i", Member: name()}, store.Entry{Index: []string{"h", "i0"}[r.IntN(2)], Member: name()})
		m.fed++
		c.Feed = append(c.Feed, []byte(strconv.Itoa(m.fed)))
	}
	for _, put := range c.Puts {
		m.records[put.Key] = string(put.Value)
	}
	for _, key := range c.Deletes {
		delete(m.records, key)
	}
	for _, e := range c.Removes {
		delete(m.members, e.Member)
	}
	for _, e := range c.Adds {
		if e.Index == "i" {
			m.members[e.Member] = true
		}
	}
	return c
}

func (m *model) check(t *testing.T, s *Store, r *rand.Rand) {
	t.Helper()
	equal := func(what string, got, want any, err error) {
		t.Helper()
		if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" || err != nil {
			t.Fatalf("%s (%v):\n%s", what, err, diff)
		}
	}
	exported := map[string]string{}
	err := s.Export(t.Context(), func(key string, value []byte) error { exported[key] = string(value); return nil }, func(store.Entry) error { return nil })
	equal("records", exported, m.records, err)
	n, err := s.Count(t.Context(), "i")
	equal("count", n, len(m.members), err)

	bounds := []string{"", strconv.Itoa(r.IntN(30)), strconv.Itoa(r.IntN(30))}
	asked := store.Range{Index: "i", After: bounds[r.IntN(3)], Before: bounds[r.IntN(3)], Reverse: r.IntN(2) == 0, Limit: 1 + r.IntN(20)}
	want := slices.DeleteFunc(slices.Sorted(maps.Keys(m.members)), func(member string) bool {
		return member <= asked.After || asked.Before != "" && member >= asked.Before
	})
	if asked.Reverse {
		slices.Reverse(want)
	}
	got, err := s.Range(t.Context(), asked)
	equal(fmt.Sprintf("%+v", asked), got, want[:min(len(want), asked.Limit)], err)

	after := r.IntN(m.fed + 1)
	page, err := s.ReadFeed(t.Context(), uint64(after), m.fed)
	equal("entries in the feed", len(page.Entries), m.fed-after, err)
	for i, e := range page.Entries {
		equal("the feed", fmt.Sprint(e.Position, " ", string(e.Value)), fmt.Sprint(after+i+1, after+i+1), nil)
	}
}

func newModel() *model { return &model{records: map[string]string{}, members: map[string]bool{}} }

func TestReadsAgreeWithAModelAcrossCheckpointsAndCrashes(t *testing.T) {
	t.Parallel()
	r, m, dir := rand.New(rand.NewPCG(1, 2)), newModel(), t.TempDir()
	for range 20 {
		s := open(t, dir)
		s.CheckpointAfter(1 + r.Int64N(2000))
		m.check(t, s, r)
		for range r.IntN(60) {
			must(t, s.Commit(t.Context(), m.randomCommit(r)))
			m.check(t, s, r)
		}
		dir = crashed(t, s)
	}
}

func TestCommitsGoOnDuringACheckpointAndSurviveACrashInIt(t *testing.T) {
	t.Parallel()
	r, m, dir := rand.New(rand.NewPCG(3, 4)), newModel(), t.TempDir()
	for range 10 {
		s := open(t, dir)
		s.CheckpointAfter(2000)
		m.check(t, s, r)
		must(t, s.Commit(t.Context(), &store.Commit{Deletes: []string{"none"}})) // after the checkpoint of what was replayed
		release, first := holdCheckpoints(t, s), s.log.start.number
		for s.log.start.number == first || s.log.end < s.log.full {
			must(t, s.Commit(t.Context(), m.randomCommit(r)))
			m.check(t, s, r)
		}
		dir = copyFiles(t, s)
		release()
	}
}

func TestACommitWaitsOnceBothLogsAreFull(t *testing.T) {
	t.Parallel()
	s := open(t, t.TempDir())
	s.CheckpointAfter(1)
	put(t, s, "a")
	release := holdCheckpoints(t, s)
	put(t, s, "b")
	ended := make(chan error)
	go func() { ended <- s.Commit(t.Context(), &store.Commit{Deletes: []string{"b"}}) }()
	select {
	case err := <-ended:
		t.Fatalf("a commit ended (%v) while the only log that it could take was needed", err)
	case <-time.After(50 * time.Millisecond):
	}
	holds(t, s, "ab")
	release()
	must(t, <-ended)
	holds(t, open(t, crashed(t, s)), "a")
}

func TestTheLogEndsAtATornFrameAndNeverRevivesWhatFollowedIt(t *testing.T) {
	t.Parallel()
	s := open(t, t.TempDir())
	put(t, s, "a", "b", "c")
	for frame, at := s.log.end/3, int64(0); at < frame; at++ {
		torn := crashed(t, s)
		tear(t, filepath.Join(torn, filepath.Base(s.log.file().Name())), frame+at)
		reopened := open(t, torn)
		holds(t, reopened, "a")
		put(t, reopened, "d", "e") // as long as a and b, so that c follows them
		holds(t, open(t, crashed(t, reopened)), "ade")
	}
}

func TestALogDoesNotFollowATornOne(t *testing.T) {
	t.Parallel()
	s := open(t, t.TempDir())
	put(t, s, "a", "b")
	first, end := filepath.Base(s.log.file().Name()), s.log.end
	s.CheckpointAfter(end)
	holdCheckpoints(t, s)
	put(t, s, "c")
	holds(t, open(t, copyFiles(t, s)), "abc")
	torn := copyFiles(t, s)
	tear(t, filepath.Join(torn, first), end-1)
	holds(t, open(t, torn), "a")
}

func TestTheLogOfADeletedFileIsNotReplayed(t *testing.T) {
	t.Parallel()
	for skipped := range logNames {
		s := open(t, t.TempDir())
		s.log.begin(logStart{}) // as the next file's first log would
		for range skipped {
			s.log.next()
		}
		put(t, s, "a")
		dir := crashed(t, s)
		must(t, os.Remove(filepath.Join(dir, fileName)))
		holds(t, open(t, dir), "")
	}
}
