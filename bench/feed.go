package main

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/conclave/conclave/bench/rig"
)

const (
	feedReaders = 500
	feedPasses  = 30
)

// feed times a claim until the last reader of the live feed has its event.
func (b *bench) feed(ctx context.Context) error {
	return b.onEachStore(func(store rig.Store) error {
		var readers sync.WaitGroup
		defer readers.Wait()
		ctx, hangUp := context.WithCancel(ctx)
		defer hangUp()
		var scripts []script
		for _, n := range []int{feedReaders / 10, feedReaders} {
			s, err := b.stage(ctx, store)
			if err != nil {
				return err
			}
			defer s.Close()
			if err := s.open(ctx, 0, feedPasses*b.rounds); err != nil {
				return err
			}
			one, err := s.broadcast(ctx, n, &readers)
			if err != nil {
				return err
			}
			scripts = append(scripts, one)
		}
		all, err := b.twins(feedPasses, scripts[0], scripts[1], comparison{store: string(store), against: "to 50", target: linear})
		if err == nil {
			b.compare(all[0])
		}
		return err
	})
}

func (s *scene) broadcast(ctx context.Context, n int, readers *sync.WaitGroup) (script, error) {
	tokens, err := s.Reviewers(ctx, 1)
	if err != nil {
		return nil, err
	}
	conns, err := s.dial(ctx, append(tokens, slices.Repeat([]string{rig.AdminToken}, n)...)...)
	if err != nil {
		return nil, err
	}
	heard := make(chan error, 2*n) // room for each reader's event and its end
	for _, c := range conns[1:] {
		lines, err := c.Feed()
		if err != nil {
			return nil, err
		}
		readers.Go(func() {
			for lines.Scan() {
				if bytes.Contains(lines.Bytes(), []byte(`"turn.claimed"`)) {
					heard <- nil
				}
			}
			heard <- errors.New("a reader's feed ended")
		})
	}
	var pull rig.Pull
	return func(w *stopwatch) {
		w.time("An event to 500 readers of the feed", func() error {
			_, err := conns[0].Claim(pull.Thread())
			for i := 0; i < n && err == nil; i++ {
				err = <-heard
			}
			return err
		})
		pull.Index++
	}, nil
}
