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

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/conclave/conclave/internal/store"
)

// crashed is a copy of an idle store's files, as a kill would leave them.
func crashed(t *testing.T, dir string) string {
	t.Helper()
	copied := t.TempDir()
	must(t, os.CopyFS(copied, os.DirFS(dir)))
	return copied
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

func TestReadsAgreeWithAModelAcrossCheckpointsAndCrashes(t *testing.T) {
	t.Parallel()
	r, m, dir := rand.New(rand.NewPCG(1, 2)), &model{records: map[string]string{}, members: map[string]bool{}}, t.TempDir()
	for range 20 {
		s := open(t, dir)
		s.CheckpointAfter(1 + r.Int64N(2000))
		m.check(t, s, r)
		for range r.IntN(60) {
			must(t, s.Commit(t.Context(), m.randomCommit(r)))
			m.check(t, s, r)
		}
		dir = crashed(t, dir)
	}
}

func TestTheLogEndsAtATornFrameAndNeverRevivesWhatFollowedIt(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	put := func(s *Store, key string) {
		must(t, s.Commit(t.Context(), &store.Commit{Puts: []store.Put{{Key: key, Value: []byte("1")}}}))
	}
	holds := func(s *Store, want string) {
		t.Helper()
		got := ""
		must(t, s.Export(t.Context(), func(key string, _ []byte) error { got += key; return nil }, nil))
		if got != want {
			t.Errorf("the store holds %q, want %q", got, want)
		}
	}
	s := open(t, dir)
	for _, key := range []string{"a", "b", "c"} {
		put(s, key)
	}
	for frame, at := s.log.end/3, int64(0); at < frame; at++ {
		torn := crashed(t, dir)
		data, err := os.ReadFile(filepath.Join(torn, logName))
		must(t, err)
		data[frame+at] ^= 0x55
		must(t, os.WriteFile(filepath.Join(torn, logName), data, 0o600))
		reopened := open(t, torn)
		holds(reopened, "a")
		put(reopened, "d")
		put(reopened, "e") // as long as a and b, so that c follows them
		holds(open(t, crashed(t, torn)), "ade")
	}
}

func TestTheLogOfADeletedFileIsNotReplayed(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	s := open(t, dir)
	s.log.restart(0) // as the next file's first log would begin
	must(t, s.Commit(t.Context(), &store.Commit{Puts: []store.Put{{Key: "a", Value: []byte("1")}}}))
	dir = crashed(t, dir)
	must(t, os.Remove(filepath.Join(dir, fileName)))
	if empty, err := open(t, dir).Empty(t.Context()); !empty || err != nil {
		t.Errorf("the new store is not empty (%v)", err)
	}
}
