package turns

import (
	"container/list"
	"slices"
	"time"

	"github.com/conclave/conclave/internal/roster"
	"github.com/conclave/conclave/internal/store"
	"github.com/conclave/conclave/internal/wire"
	"github.com/conclave/conclave/thread"
)

// seeker is one long poll. While it is queued, only the board touches it.
type seeker struct {
	caller  *roster.Caller
	request wire.ClaimRequest

	key   wish
	wants func(*thread.Audience) bool
	since time.Time

	refused map[*offer]bool // the claim said no
	failing map[int64]bool  // repositories whose code could not be read

	queued *list.Element
	woken  chan *offer // nil: look again
}

// wish is the same for seekers that want the same offers.
type wish struct {
	slug          string
	kinds         uint // a bit for each of thread.Kinds
	forks, paused bool
	roster        store.Version
}

func newSeeker(caller *roster.Caller, request wire.ClaimRequest) *seeker {
	return &seeker{
		caller: caller, request: request, since: time.Now(),
		refused: map[*offer]bool{}, failing: map[int64]bool{}, woken: make(chan *offer, 1),
	}
}

// aim sets what the seeker wants, as of one version of the roster.
func (k *seeker) aim(h *thread.Harness, req *wire.NextRequest, snapshot *roster.Snapshot, now time.Time) {
	paused := h.Paused(now)
	k.key = wish{slug: h.Slug, forks: req.Forks, paused: paused, roster: snapshot.Version}
	for _, kind := range req.Kinds {
		k.key.kinds |= 1 << slices.Index(thread.Kinds, kind)
	}
	k.wants = func(a *thread.Audience) bool {
		return !paused && slices.Contains(req.Kinds, a.Kind) && (req.Forks || !a.Outsider) &&
			a.Includes(h, snapshot.Roster) && snapshot.HaltOn(a.RepoID, a.Repo) == nil
	}
}

// take gives the seeker the oldest offer that it wants. If there is none, it queues the seeker.
func (b *board) take(k *seeker) *offer {
	b.mu.Lock()
	defer b.mu.Unlock()
	if !b.lacks(k.key) {
		if o := b.oldestFor(k); o != nil {
			o.shelf.pull(o)
			return o
		}
	}
	if b.queues[k.key] == nil {
		b.queues[k.key] = list.New()
	}
	k.queued = b.queues[k.key].PushBack(k)
	return nil
}

// lacks reports whether a seeker waits that would have taken any offer for a wish. So when all look again at once, the
// shelves are searched once for each wish.
func (b *board) lacks(w wish) bool {
	queue := b.queues[w]
	if queue == nil {
		return false
	}
	last, _ := queue.Back().Value.(*seeker)
	return len(last.refused) == 0 && len(last.failing) == 0
}

func (b *board) oldestFor(k *seeker) (best *offer) {
	for _, sh := range b.shelves {
		if sh.first == nil || best != nil && sh.first.member > best.member || k.failing[sh.audience.RepoID] || !k.wants(&sh.audience) {
			continue
		}
		sh.free.Scan(func(o *offer) bool {
			if !k.refused[o] && (best == nil || o.member < best.member) {
				best = o
			}
			return k.refused[o]
		})
	}
	return best
}

// place hands an offer to a seeker, or shelves it.
func (b *board) place(o *offer) {
	if k := b.pick(&o.shelf.audience, o); k != nil {
		k.woken <- o
	} else {
		o.shelf.put(o)
	}
}

// pick dequeues the seeker that has waited longest for an offer with that audience, and has not been refused o.
func (b *board) pick(a *thread.Audience, o *offer) (best *seeker) {
	for _, queue := range b.queues {
		for e := queue.Front(); e != nil; e = e.Next() {
			k, _ := e.Value.(*seeker)
			if best != nil && best.since.Before(k.since) || !k.wants(a) {
				break
			}
			if !k.refused[o] && !k.failing[a.RepoID] {
				best = k
				break
			}
		}
	}
	if best != nil {
		b.dequeue(best)
	}
	return best
}

func (b *board) dequeue(k *seeker) {
	queue := b.queues[k.key]
	queue.Remove(k.queued)
	if k.queued = nil; queue.Len() == 0 {
		delete(b.queues, k.key)
	}
}

// leave takes a queued seeker off the board, and returns the offer that reached it first, if one did.
func (b *board) leave(k *seeker) *offer {
	b.mu.Lock()
	queued := k.queued != nil
	if queued {
		b.dequeue(k)
	}
	b.mu.Unlock()
	if queued {
		return nil
	}
	return <-k.woken // an Heir waits here for a commit, whose news needs the board
}

// wakeAll has every seeker look again.
func (b *board) wakeAll() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.wakes.Add(1)
	for _, queue := range b.queues {
		for queue.Len() > 0 {
			k, _ := queue.Front().Value.(*seeker)
			b.dequeue(k)
			k.woken <- nil
		}
	}
}
