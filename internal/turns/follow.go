package turns

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/conclave/conclave/internal/roster"
	"github.com/conclave/conclave/internal/store"
)

const reloadRetry = time.Second

// follower keeps the board in step with the offers index. Changes heard during a reload are applied after it, in
// order, which ends in the right state whatever the reload saw of them.
type follower struct {
	*Service
	missed chan struct{}

	mu      sync.Mutex
	loading bool
	held    []store.Change
}

// Follow loads the offers, and returns the function that keeps them current until ctx ends. Then long polls are
// answered at once.
func (s *Service) Follow(ctx context.Context) (run func(), err error) {
	f := &follower{Service: s, missed: make(chan struct{}, 1)}
	stop := s.store.Watch(f.hear)
	if err := f.reload(ctx); err != nil {
		stop()
		return nil, err
	}
	return func() {
		var giving sync.WaitGroup
		defer giving.Wait()
		giving.Go(func() { s.giveBackUnclear(ctx) })
		defer stop()
		defer close(s.stopped)
		var retry <-chan time.Time
		for {
			select {
			case <-ctx.Done():
				return
			case <-f.missed:
			case <-retry:
			}
			retry = nil
			if err := f.reload(ctx); err != nil {
				s.log.WarnContext(ctx, "offers may be out of date", "error", err)
				retry = time.After(reloadRetry)
			}
		}
	}, nil
}

func (f *follower) hear(change store.Change) {
	if change.Missed {
		select {
		case f.missed <- struct{}{}:
		default:
		}
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.loading {
		f.held = append(f.held, change)
	} else {
		f.apply(change)
	}
}

func (f *follower) apply(change store.Change) {
	if removed, added := offersIn(change.Removed), offersIn(change.Added); len(removed)+len(added) > 0 {
		f.board.apply(removed, added)
	}
	if slices.ContainsFunc(change.Added, func(e store.Entry) bool { return e.Index == roster.Changed }) {
		f.board.wakeAll()
	}
}

func offersIn(entries []store.Entry) []string {
	var members []string
	for _, e := range entries {
		if e.Index == offersIndex {
			members = append(members, e.Member)
		}
	}
	return members
}

func (f *follower) reload(ctx context.Context) error {
	f.mu.Lock()
	f.loading = true
	f.mu.Unlock()
	defer func() {
		f.mu.Lock()
		defer f.mu.Unlock()
		for _, change := range f.held {
			f.apply(change)
		}
		f.loading, f.held = false, nil
	}()
	var members []string
	for member, err := range store.Members(ctx, f.store, store.Range{Index: offersIndex}) {
		if err != nil {
			return fmt.Errorf("load the offers: %w", err)
		}
		members = append(members, member)
	}
	f.board.replace(members)
	f.board.wakeAll()
	return nil
}

// OldestOffer is the age of the oldest work that waits for a harness.
func (s *Service) OldestOffer(ctx context.Context) (time.Duration, error) {
	members, err := s.store.Range(ctx, store.Range{Index: offersIndex, Limit: 1})
	if err != nil || len(members) == 0 {
		return 0, err
	}
	return s.store.Now().Sub(store.Unstamp(members[0])), nil
}
