package roster_test

import (
	"context"
	"errors"
	"sync"
	"testing"

	"github.com/conclave/conclave/internal/roster"
	"github.com/conclave/conclave/internal/store"
	"github.com/conclave/conclave/internal/store/storetest"
)

// batched answers its reads only once all have been made, as a pipeline does.
type batched struct {
	store.Store
	reads sync.WaitGroup
}

func (b *batched) Refresh(ctx context.Context, key string, known store.Version) (store.Record, error) {
	defer b.reads.Wait()
	defer b.reads.Done()
	return b.Store.Refresh(ctx, key, known)
}

func TestCallersThatMeetANewRosterTogetherShareOneSnapshot(t *testing.T) {
	t.Parallel()
	s := &batched{Store: storetest.Redis(t)}
	if _, err := roster.New(s.Store, "").MakeAdminToken(t.Context()); err != nil {
		t.Fatal(err)
	}
	service, snapshots := roster.New(s, ""), make([]*roster.Snapshot, 8)
	s.reads.Add(len(snapshots))
	var callers sync.WaitGroup
	for i := range snapshots {
		callers.Go(func() {
			var err error
			if snapshots[i], err = service.Current(t.Context()); err != nil {
				t.Error(err)
			}
		})
	}
	callers.Wait()
	for i, snapshot := range snapshots {
		if snapshot != snapshots[0] {
			t.Errorf("caller %d decoded a snapshot of its own", i)
		}
	}
}

func TestARefusalThatRestsOnAnOldRosterIsDecidedAgain(t *testing.T) {
	t.Parallel()
	s, refusal := storetest.Bolt(t), errors.New("the turn has ended")
	var seen []store.Version
	err := roster.New(s, "").Decide(t.Context(), func(snapshot *roster.Snapshot) error {
		seen = append(seen, snapshot.Version)
		if _, err := roster.New(s, "").MakeAdminToken(t.Context()); err != nil { // changes the roster the first time
			t.Fatal(err)
		}
		return refusal
	})
	if !errors.Is(err, refusal) || len(seen) != 2 || seen[0] == seen[1] {
		t.Errorf("got %v after attempts on the rosters %v", err, seen)
	}
}
