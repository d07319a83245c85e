package publish

import (
	"context"
	"maps"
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

// groups gives the group of each commit.
func (r *recent) groups() map[string]string {
	r.mu.Lock()
	defer r.mu.Unlock()
	groups := map[string]string{}
	for _, w := range slices.Backward(r.writes) {
		if time.Since(w.at) > recentFor {
			break
		}
		groups[w.commit] = w.group
	}
	return groups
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
	doubted := map[string]string{}
	for {
		var retry <-chan time.Time
		for commit, group := range doubted {
			if p.doubt(ctx, group, commit) != nil { // the outage is logged where it is met
				retry = time.After(time.Second)
				break
			}
			delete(doubted, commit)
		}
		select {
		case <-ctx.Done():
			return
		case <-missed:
			maps.Copy(doubted, p.recent.groups())
		case <-retry:
		}
	}
}
