package storetest

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/conclave/conclave/internal/store"
	"github.com/conclave/conclave/turnlock"
)

// Run is the store's contract as tests. Each case gets an empty store from open, which closes it with the test.
func Run(t *testing.T, open func(testing.TB) store.Store) {
	for _, c := range []struct {
		name string
		test func(fixture)
	}{
		{"records carry their commit's version", recordsCarryVersions},
		{"refresh leaves out a known value", refreshSkipsKnownValue},
		{"a stale check conflicts", staleCheckConflicts},
		{"a refused commit writes nothing", refusedCommitWritesNothing},
		{"an invalid commit writes nothing", invalidCommitWritesNothing},
		{"racing writers lose no update", racingWritersLoseNothing},
		{"a large commit is applied whole", largeCommitIsWhole},
		{"a commit of many writes of each kind is applied whole", manyWritesAreWhole},
		{"commits made at once end apart", crowdedCommitsEndApart},
		{"commits made at once see each other", crowdedCommitsSeeEachOther},
		{"reads made at once are never stale", crowdedReadsAreNeverStale},
		{"a cancelled call writes nothing", cancelledCallWritesNothing},
		{"a closed store is unavailable", closedStoreIsUnavailable},
		{"of racing claims exactly one wins", oneClaimWins},
		{"a fresh lock cannot be stolen", freshLockIsSafe},
		{"an expired lock can be taken, and its old token is stale", expiredLockIsFree},
		{"renewing moves the end of a lease", renewMovesExpiry},
		{"steps on locks agree with turnlock", locksAgreeWithTurnlock},
		{"ranges are in byte order between open bounds", rangesAreOrdered},
		{"an index counts each member once", indexCountsMembersOnce},
		{"the feed is numbered without gaps", feedIsNumbered},
		{"the feed keeps its latest entries", feedIsTrimmed},
		{"watchers hear of watched indexes and the feed", watchersHearChanges},
		{"watchers hear in commit order", watchersHearInOrder},
		{"sync waits for watchers", syncWaitsForWatchers},
		{"an export holds records and entries only", exportHoldsRecordsAndEntries},
		{"an export ignores commits made while it runs", exportIgnoresLaterCommits},
		{"exports under load are consistent", exportsUnderLoadAreConsistent},
		{"an export stops at its caller's error", exportStopsAtError},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			c.test(fixture{T: t, s: open(t), ctx: t.Context()})
		})
	}
}

// fixture is one case's test and store. Its methods fail the test on an error.
type fixture struct {
	*testing.T
	s   store.Store
	ctx context.Context //nolint:containedctx // the test's own
}

func (f fixture) equal(what string, got, want any) {
	f.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		f.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

// commit commits c and gives the version of what it put.
func (f fixture) commit(c store.Commit) store.Version {
	f.Helper()
	must(f, f.s.Commit(f.ctx, &c))
	return c.ID()
}

func (f fixture) refused(c store.Commit, want error) {
	f.Helper()
	if err := f.s.Commit(f.ctx, &c); !errors.Is(err, want) {
		f.Fatalf("commit with checks %v and locks %v: got %v, want %v", c.Checks, c.Locks, err, want)
	}
}

func (f fixture) get(keys ...string) []store.Record {
	f.Helper()
	records, err := f.s.Get(f.ctx, keys...)
	must(f, err)
	return records
}

func (f fixture) lease(key string) turnlock.Lease {
	f.Helper()
	lease, err := f.s.Lease(f.ctx, key)
	must(f, err)
	return lease
}

func (f fixture) members(r store.Range) []string {
	f.Helper()
	members, err := f.s.Range(f.ctx, r)
	must(f, err)
	return members
}

func (f fixture) count(index string) int {
	f.Helper()
	n, err := f.s.Count(f.ctx, index)
	must(f, err)
	return n
}

func (f fixture) feed(after uint64, limit int) store.FeedPage {
	f.Helper()
	page, err := f.s.ReadFeed(f.ctx, after, limit)
	must(f, err)
	return page
}

func (f fixture) empty() bool {
	f.Helper()
	empty, err := f.s.Empty(f.ctx)
	must(f, err)
	return empty
}

// Eventually waits for something that gives no signal, such as an expiry or an election.
func Eventually(tb testing.TB, what string, happened func() bool) {
	tb.Helper()
	for deadline := time.Now().Add(2 * patience); !happened(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			tb.Fatalf("gave up waiting until %s", what)
		}
	}
}

func put(key, value string) []store.Put { return []store.Put{{Key: key, Value: []byte(value)}} }

func locks(ops ...turnlock.Op) store.Commit { return store.Commit{Locks: ops} }

func entries(index string, members ...string) []store.Entry {
	var all []store.Entry
	for _, member := range members {
		all = append(all, store.Entry{Index: index, Member: member})
	}
	return all
}

func feedOf(values ...string) [][]byte {
	var all [][]byte
	for _, value := range values {
		all = append(all, []byte(value))
	}
	return all
}
