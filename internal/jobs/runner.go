package jobs

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/conclave/conclave/internal/store"
)

const (
	busyDelay = 500 * time.Millisecond
	maxNews   = 1 << 15 // changes heard and not yet applied
)

// runner serves one queue. One goroutine owns its memory and does all its reads, so what a read returns can never
// overtake the news of a later commit.
type runner struct {
	Queue
	store  store.Store
	logger *slog.Logger
	index  string
	agenda *agenda
	poll   poll

	wake   chan struct{}
	mu     sync.Mutex
	news   []change
	missed bool
}

type change struct {
	member string
	added  bool
}

func newRunner(s store.Store, logger *slog.Logger, q Queue) *runner {
	q.Workers = max(q.Workers, 1)
	if q.PerGroup <= 0 {
		q.PerGroup = q.Workers
	}
	return &runner{
		Queue: q, store: s, logger: logger.With("queue", q.Name), index: dueIndex(q.Name),
		agenda: newAgenda(q.PerGroup), wake: make(chan struct{}, 1), poll: poll{adopt: true},
	}
}

// run starts jobs until ctx ends, then waits for them. Handlers get the context work.
func (r *runner) run(ctx, work context.Context) {
	defer r.store.Watch(r.hear)()
	workers := newCrew(r.Workers, func(job *Job) { r.execute(work, job) }, r.nudge)
	defer workers.dismiss()
	alarm := time.NewTimer(0)
	defer alarm.Stop()
	for ctx.Err() == nil {
		readAt := r.read(ctx)
		for job := range workers.collect {
			r.agenda.end(job, r.store.Now())
		}
		now := r.applyNews()
		r.agenda.advance(now)
		for workers.free() && ctx.Err() == nil {
			job := r.agenda.start()
			if job == nil {
				break
			}
			job.store, job.queue = r.store, r.Name
			workers.give(job)
		}
		alarm.Reset(min(time.Until(readAt), r.agenda.later.wait(now)))
		select {
		case <-ctx.Done():
		case <-r.wake:
		case <-alarm.C:
		}
	}
}

// hear notes every removal from the queue's index, and this process's own marks.
func (r *runner) hear(c store.Change) {
	r.mu.Lock()
	defer r.mu.Unlock()
	before := len(r.news)
	for _, e := range c.Removed {
		if e.Index == r.index {
			r.news = append(r.news, change{e.Member, false})
		}
	}
	for _, e := range c.Added {
		if c.Local && e.Index == r.index {
			r.news = append(r.news, change{e.Member, true})
		}
	}
	if len(r.news) > maxNews {
		r.news, r.missed = nil, true
	}
	r.missed = r.missed || c.Missed
	if r.missed || len(r.news) > before {
		r.nudge()
	}
}

// applyNews returns a time later than all that it has applied.
func (r *runner) applyNews() time.Time {
	r.mu.Lock()
	news, missed := r.news, r.missed
	r.news, r.missed = nil, false
	r.mu.Unlock()
	now := r.store.Now()
	for _, c := range news {
		if !c.added {
			r.agenda.remove(c.member)
		} else if m := r.parse(c.member); m != nil {
			r.agenda.add(m, now)
		}
	}
	if missed {
		r.poll = poll{adopt: true}
		r.nudge()
	}
	return now
}

// parse returns nil for a member that is in memory already, or is no mark.
func (r *runner) parse(member string) *mark {
	if r.agenda.marks[member] != nil {
		return nil
	}
	m, err := parseMark(member)
	if err != nil {
		r.logger.Error("skipping an index entry", "error", err)
	}
	return m
}

func (r *runner) nudge() {
	select {
	case r.wake <- struct{}{}:
	default:
	}
}
