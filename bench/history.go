package main

import (
	"context"
	"fmt"

	"github.com/conclave/conclave/bench/rig"
	"github.com/conclave/conclave/thread"
)

const (
	longHistory   = 40 // reviews
	historyPasses = 20
)

// history times a submit on a thread of 40 reviews, against the first on a thread. There are two for each push, and
// every other push has two blocking findings that the next one mends.
func (b *bench) history(ctx context.Context) error {
	return b.onEachStore(func(store rig.Store) error {
		ctx, hangUp := context.WithCancel(ctx)
		defer hangUp()
		s, err := b.stage(ctx, store)
		if err != nil {
			return err
		}
		defer s.Close()
		tokens, err := s.Reviewers(ctx, 2)
		if err != nil {
			return err
		}
		n := historyPasses * b.rounds
		if err := steps(func() error { return s.open(ctx, 0, 2*n) }, func() error { return s.age(ctx, tokens, n) }); err != nil {
			return err
		}
		conns, err := s.dial(ctx, tokens[0])
		if err != nil {
			return err
		}
		from := func(index int) script {
			return func(w *stopwatch) {
				var turn rig.Turn
				w.untimed("claim", func() (err error) { turn, err = conns[0].Claim(rig.Pull{Index: index}.Thread()); return err })
				w.time("A submit on a thread of 40 reviews", func() error { return conns[0].Submit(turn, rig.Approval) })
				w.untimed("publish", func() error { return s.Settle(ctx) })
				index++
			}
		}
		return s.Profiled(ctx, "history-"+string(store), func() error {
			all, err := b.twins(historyPasses, from(n), from(0), comparison{store: string(store), against: "on a new thread", target: atMost(2)})
			if err == nil {
				b.compare(all[0])
			}
			return err
		})
	})
}

// age gives the first n threads their long history, and a new head.
func (s *scene) age(ctx context.Context, tokens []string, n int) error {
	for review := range longHistory {
		push := review / 2
		text := mending(push, push+1) // the ids count from 1
		if push%2 == 0 {
			text = []string{raising(2, thread.Major, fmt.Sprint("push ", push)), confirming}[review%2]
		}
		token := tokens[review%2]
		err := rig.Spread(ctx, s.Addr, []string{token, token, token, token}, n, func(c *rig.Conn, i int) error {
			turn, err := c.Claim(rig.Pull{Index: i}.Thread())
			if err != nil {
				return err
			}
			return c.Submit(turn, text)
		})
		if pushes := review/2 + 1; err == nil && review%2 == 1 {
			err = steps(func() error { return s.drain(ctx, 0, n*(pushes/2)) }, func() error {
				return rig.Deliver(ctx, s.Addr, n, func(i int) []byte { return rig.Pull{Index: i, Pushes: pushes}.Delivery("synchronize") })
			}, func() error { return s.drain(ctx, n*(2+pushes), 0) })
		}
		if err != nil {
			return err
		}
	}
	return nil
}
