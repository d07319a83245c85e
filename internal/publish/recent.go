package publish

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/conclave/conclave/internal/store"
)

// A failover can make the store forget its last commits, and with them check runs that GitHub still shows. These
// bound what a replica remembers of its own writes against that.
const (
	recentWrites = 2048
	recentFor    = 5 * time.Minute
)

const doubtRetry = 100 * time.Millisecond

type write struct {
	group, commit string
	at            time.Time
}

// recent is the latest commits on which this process has written a check run. Its zero value is ready.
type recent struct {
	mu     sync.Mutex
	writes []write
}

func (r *recent) add(group, commit string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.writes = append(r.writes[max(len(r.writes)-recentWrites+1, 0):], write{group, commit, time.Now()})
}

// with adds the recent writes to those that are doubted, one for each commit. The newest come first: they are the ones
// that a failover loses, and only this process knows of them until their doubt is stored.
func (r *recent) with(doubted []write) []write {
	r.mu.Lock()
	defer r.mu.Unlock()
	all := slices.DeleteFunc(slices.Clone(r.writes), func(w write) bool { return time.Since(w.at) > recentFor })
	all, seen := append(all, doubted...), map[string]bool{}
	slices.SortFunc(all, func(a, b write) int { return b.at.Compare(a.at) })
	return slices.DeleteFunc(all, func(w write) (again bool) {
		again, seen[w.commit] = seen[w.commit], true
		return again
	})
}

// Follow has this process's recent check runs compared with GitHub's whenever it has lost touch with the store, until
// ctx ends.
func (p *Publisher) Follow(ctx context.Context) {
	missed := make(chan struct{}, 1)
	defer p.Store.Watch(func(c store.Change) {
		if c.Missed && len(missed) == 0 { // watchers are called one at a time
			missed <- struct{}{}
		}
	})()
	var doubted []write
	for {
		var retry <-chan time.Time
		for len(doubted) > 0 && len(missed) == 0 {
			if p.doubt(ctx, doubted[0].group, doubted[0].commit) != nil { // the outage is logged where it is met
				retry = time.After(doubtRetry)
				break
			}
			doubted = doubted[1:]
		}
		select {
		case <-ctx.Done():
			return
		case <-missed:
			doubted = p.recent.with(doubted)
		case <-retry:
		}
	}
}
