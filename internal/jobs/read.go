package jobs

import (
	"context"
	"time"

	"github.com/conclave/conclave/internal/store"
)

const (
	pollEvery  = time.Second
	makersTime = 3 * time.Second // how long a due mark is left to the process that made it
	pageSize   = 1000
)

// poll is the place in a pass over the due marks, which finds those that were not heard of.
type poll struct {
	next  time.Time // of the next page
	after string
	adopt bool // this process may have marks that it does not know of, so the pass leaves none to their makers
	down  bool // the last read failed
}

// read reads at most one page for the poll and one for a backlog, and returns when to call it again.
func (r *runner) read(ctx context.Context) time.Time {
	var err error
	if !time.Now().Before(r.poll.next) {
		err = r.pollPage(ctx)
	} else if r.poll.down {
		return r.poll.next
	}
	if g := r.agenda.hungriest(); g != nil && err == nil {
		err = r.refill(ctx, g.rest)
		if err == nil {
			r.nudge()
		}
	}
	if err != nil {
		if !r.poll.down && ctx.Err() == nil {
			r.logger.Warn("cannot read the queue", "error", err)
		}
		r.poll.next = time.Now().Add(pollEvery)
	}
	r.poll.down = err != nil
	return r.poll.next
}

func (r *runner) pollPage(ctx context.Context) error {
	now := r.store.Now()
	horizon := now.Add(-makersTime)
	if r.poll.adopt || r.agenda.later.forgotUntil.After(horizon) {
		horizon = now.Add(makersTime)
	}
	members, err := r.page(ctx, r.poll.after, horizon)
	if err != nil {
		return err
	}
	for _, member := range members {
		if m := r.parse(member); m != nil && !m.due.After(horizon) {
			r.agenda.add(m, now)
		}
	}
	if len(members) == pageSize {
		r.poll.after = members[pageSize-1]
	} else {
		r.poll = poll{next: time.Now().Add(pollEvery)}
	}
	return nil
}

// refill reads on from the member from, for every group whose marks were left in the store at or after it.
func (r *runner) refill(ctx context.Context, from string) error {
	now := r.store.Now()
	members, err := r.page(ctx, from[:len(from)-1], now)
	if err != nil {
		return err
	}
	more := len(members) == pageSize
	reopened := map[string]*group{}
	for name, g := range r.agenda.backlogged {
		if g.rest >= from && (!more || g.rest <= members[pageSize-1]) {
			reopened[name] = g
			r.agenda.reopen(g)
		}
	}
	for _, member := range members {
		if m := r.parse(member); m != nil && reopened[m.group] != nil {
			r.agenda.add(m, now)
		}
	}
	for _, g := range reopened {
		if more {
			r.agenda.leave(g, members[pageSize-1])
		}
		r.agenda.review(g)
	}
	return nil
}

func (r *runner) page(ctx context.Context, after string, horizon time.Time) ([]string, error) {
	ctx, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	return r.store.Range(ctx, store.Range{Index: r.index, After: after, Before: dueBy(horizon), Limit: pageSize})
}
