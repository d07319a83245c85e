package checkout_test

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/conclave/conclave/internal/checkout"
	"github.com/conclave/conclave/internal/gittest"
)

func age(t *testing.T, days int, names ...string) {
	t.Helper()
	for _, name := range names {
		if err := os.Chtimes(name, time.Time{}, time.Now().AddDate(0, 0, -days)); err != nil {
			t.Fatal(err)
		}
	}
}

func evict(t *testing.T, cache string) {
	t.Helper()
	if err := checkout.Evict(t.Context(), cache); err != nil {
		t.Error(err)
	}
}

func TestAMirrorIsEvictedOnlyAfterThirtyDaysUnused(t *testing.T) {
	t.Parallel()
	origin := gittest.New(t)
	head := origin.Commit(files{"a": "1"})
	for name, c := range map[string]struct {
		days               int
		usedAgain, inATurn bool
		left               int
	}{
		"29 days":                       {days: 29, left: 1},
		"31 days":                       {days: 31},
		"used again without a download": {days: 31, usedAgain: true, left: 1},
		"the clock jumps during a turn": {days: 31, inATurn: true, left: 1},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			cache := t.TempDir()
			m := checkout.Open(cache, "server", "acme/shop")
			fetch(t, m, serve(origin), head)
			if tree := open(t, m, head); !c.inATurn {
				tree.Close()
			}
			age(t, c.days, inMirrors(cache, "acme-*")...)
			if c.usedAgain {
				fetch(t, m, offline, head)
			}
			if evict(t, cache); len(inMirrors(cache, "acme-*")) != c.left {
				t.Errorf("the cache has %v", inMirrors(cache, "*"))
			}
			fetch(t, m, serve(origin), head)
			holds(t, open(t, m, head), files{"a": "1"})
		})
	}
}

func TestSpareCheckoutsAreEvictedFromAMirrorInUse(t *testing.T) {
	t.Parallel()
	origin, cache := gittest.New(t), t.TempDir()
	head, m := origin.Commit(files{"a": "1"}), checkout.Open(cache, "server", "acme/shop")
	fetch(t, m, serve(origin), head)
	reused, held, spare := open(t, m, head), open(t, m, head), open(t, m, head)
	reused.Close()
	spare.Close()
	age(t, 31, inMirrors(cache, "*/slot-?")...)
	open(t, m, head).Close()
	evict(t, cache)
	if diff := cmp.Diff([]string{reused.Dir, held.Dir}, inMirrors(cache, "*/slot-?/tree")); diff != "" {
		t.Error(diff)
	}
}

func TestEvictionTakesLeftoversAndNothingOfTheUsers(t *testing.T) {
	t.Parallel()
	repo, cache := gittest.New(t), gittest.At(t, t.TempDir())
	repo.Commit(files{"a": "1"})
	must(must(checkout.OpenWorkspace(t.Context(), repo.Dir)).Snapshot(t.Context(), cache.Dir, ""))
	want := files{"review-2024/notes": "x", "mirrors/debian/slot-1/a": "x", "spending/a.json": "{}"}
	cache.Write(want)
	cache.Write(files{"mirrors/acme-0123456789abcdef.evicted/git/HEAD": "x"})
	age(t, 31, slices.Concat(must(filepath.Glob(filepath.Join(cache.Dir, "*"))), inMirrors(cache.Dir, "debian"), inMirrors(cache.Dir, "debian/*"))...)
	evict(t, cache.Dir)
	if diff := cmp.Diff(want, gittest.Read(t, cache.Dir, "use.lock")); diff != "" {
		t.Error(diff)
	}
}

func TestATurnThatStartsDuringEvictionHasAWholeMirror(t *testing.T) {
	t.Parallel()
	origin, cache := gittest.New(t), t.TempDir()
	head, m := origin.Commit(files{"a": "1"}), checkout.Open(cache, "server", "acme/shop")
	for range 10 {
		age(t, 31, inMirrors(cache, "acme-*")...)
		var others sync.WaitGroup
		for range 2 {
			others.Go(func() { evict(t, cache) })
		}
		fetch(t, m, serve(origin), head)
		tree := open(t, m, head)
		others.Wait()
		holds(t, tree, files{"a": "1"})
		tree.Close()
	}
}

func TestRepackingBoundsThePacksAndInTimeDropsForgottenCommits(t *testing.T) {
	t.Parallel()
	origin, cache := gittest.New(t), t.TempDir()
	m := checkout.Open(cache, "server", "acme/shop")
	forgotten, revisited := importCommit(t, origin, 2, 1, ""), importCommit(t, origin, 3, 1, "")
	fetch(t, m, serve(origin), forgotten, revisited)
	importEmpty := strings.Repeat("commit refs/heads/long\ncommitter T <t@example.com> 1 +0000\ndata 0\n", 600)
	must(gitOutput(t.Context(), origin, []byte(importEmpty), "fast-import", "--quiet"))
	history := strings.Fields(origin.Git("rev-list", "--reverse", "long"))
	mirror := gittest.At(t, inMirrors(cache, "*/git")[0])
	has := func(sha string) bool {
		_, err := gitOutput(t.Context(), mirror, nil, "cat-file", "-e", sha)
		return err == nil
	}
	turns := func(commits []string) {
		for some := range slices.Chunk(commits, len(commits)/20) {
			fetch(t, m, serve(origin), some...)
			fetch(t, m, offline, revisited)
			if err := m.Repack(t.Context()); err != nil || len(inMirrors(cache, "*/git/objects/pack/*.pack")) > 16 {
				t.Fatalf("the packs are %v: %v", inMirrors(cache, "*/git/objects/pack/*.pack"), err)
			}
		}
	}
	if turns(history[:580]); !has(forgotten) {
		t.Error("a young mirror was rewritten whole")
	}
	if err := m.Fetch(t.Context(), offline, forgotten); !errors.Is(err, errOffline) {
		t.Errorf("a commit that may be dropped at any time gave %v", err)
	}
	age(t, 31, filepath.Join(mirror.Dir, "HEAD"))
	if turns(history[580:]); has(forgotten) || !has(revisited) {
		t.Errorf("the mirror has the forgotten commit: %t, and the revisited one: %t", has(forgotten), has(revisited))
	}
	mirror.Git("fsck", "--connectivity-only")
}
