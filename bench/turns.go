package main

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/conclave/conclave/bench/rig"
)

const harnesses = 32

// turns times a backlog of pull requests that each take two turns, after a quarter as many to warm up. Each of
// conclave's submits also stores a review and updates a check run, so asynq is timed with that work as well as without.
func (b *bench) turns(ctx context.Context) error {
	warm := b.pulls/4 + 1
	ours := b.onStores("", func(store rig.Store) (result sample, err error) {
		s, err := b.stage(ctx, store)
		if err != nil {
			return result, err
		}
		defer s.Close()
		tokens, err := s.Reviewers(ctx, harnesses)
		if err != nil {
			return result, err
		}
		all := warm + b.pulls
		err = steps(func() error { return s.agree(ctx, tokens, 0, warm) }, func() error { return s.open(ctx, warm, all) }, func() error {
			return s.Profiled(ctx, "turns-"+string(store), func() (err error) {
				result, err = measure(s.Stack, 2*b.pulls, func() error { return s.approve(ctx, tokens, 2*b.pulls) }, func() error { return s.drain(ctx, all, all) })
				return err
			})
		})
		return result, err
	})
	peer := func(name string, publish bool) *contender {
		return &contender{name: name, round: func() (result sample, err error) {
			hub := rig.NewHub()
			defer hub.Close()
			s, err := b.Asynq(ctx, hub, true)
			if err != nil {
				return result, err
			}
			defer s.Close()
			do := func(step string, n int) func() error {
				return func() error {
					_, err := order(ctx, s, fmt.Sprintf("/%s?n=%d&publish=%t", step, n, publish))
					return err
				}
			}
			if err := steps(do("offer", warm), do("work", warm), do("offer", b.pulls)); err != nil {
				return result, err
			}
			return measure(s, 2*b.pulls, do("work", b.pulls), nil)
		}}
	}
	bare, publishing := peer("asynq, tuned", false), peer("asynq, tuned, with a write and a call", true)
	if err := b.contest("Claim and submit", ours, bare, publishing); err != nil {
		return err
	}
	for _, peer := range []*contender{bare, publishing} {
		for _, c := range ours {
			b.compare(comparison{
				work: "Claim and submit, 32 harnesses", store: c.name, against: peer.name, unit: "/s",
				ours: c.each(rate), theirs: peer.each(rate), target: atLeast(2),
			})
		}
	}
	for _, c := range ours {
		if opened, ok := b.opened[c.name]; ok {
			seconds := 1/opened + 2/median(c.each(rate))
			b.count("Capacity: clean pull requests a day, on one core", c.name, (24*time.Hour).Seconds()/seconds/1e6, " million", target{})
		}
	}
	return nil
}

// approve has the harnesses take and approve n turns between them.
func (s *scene) approve(ctx context.Context, tokens []string, n int) error {
	var done atomic.Int64
	polling, finish := context.WithCancel(ctx)
	defer finish()
	err := rig.Spread(polling, s.Addr, tokens, len(tokens), func(c *rig.Conn, _ int) error {
		for {
			turn, err := c.Next(60)
			if err == nil {
				err = c.Submit(turn, rig.Approval)
			}
			if err != nil {
				return err
			}
			if done.Add(1) == int64(n) {
				finish()
			}
		}
	})
	if done.Load() == int64(n) {
		return nil
	}
	return err
}

// agree opens the pull requests from first up to end, and turns them green. Those before first are green already.
func (s *scene) agree(ctx context.Context, tokens []string, first, end int) error {
	return steps(
		func() error { return s.open(ctx, first, end) },
		func() error { return s.approve(ctx, tokens, 2*(end-first)) },
		func() error { return s.drain(ctx, end, end) })
}
