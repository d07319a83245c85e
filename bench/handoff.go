package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/conclave/conclave/bench/rig"
)

// Hand-offs come one at a time. Those that warm a server up come closer together.
const (
	pace     = 10 * time.Millisecond
	warmPace = time.Millisecond
	warmUps  = 500
)

// handOffs makes n of them, and returns the milliseconds that each took.
type handOffs func(n int, every time.Duration) ([]float64, error)

func (b *bench) handoff(ctx context.Context) error {
	ours := b.onStores("", func(store rig.Store) (result sample, err error) {
		s, err := b.stage(ctx, store)
		if err != nil {
			return result, err
		}
		defer s.Close()
		hand, err := s.holdTurns(ctx, warmUps+b.handoffs)
		if err != nil {
			return result, err
		}
		err = s.Profiled(ctx, "handoff-"+string(store), func() (err error) {
			result, err = b.timeHandOffs(s.Stack, hand)
			return err
		})
		return result, err
	})
	peer := func(name string, start func(*rig.Hub) (*rig.Stack, error)) *contender {
		return &contender{name: name, round: func() (sample, error) {
			hub := rig.NewHub()
			defer hub.Close()
			s, err := start(hub)
			if err != nil {
				return sample{}, err
			}
			defer s.Close()
			return b.timeHandOffs(s, func(n int, every time.Duration) (waits []float64, err error) {
				answer, err := order(ctx, s, fmt.Sprintf("/handoff?n=%d&every_ms=%d", n, every.Milliseconds()))
				if err == nil {
					err = json.Unmarshal(answer, &waits)
				}
				return waits, err
			})
		}}
	}
	bull := peer("BullMQ", func(*rig.Hub) (*rig.Stack, error) { return b.BullMQ(ctx) })
	asynq := peer("asynq, defaults", func(hub *rig.Hub) (*rig.Stack, error) { return b.Asynq(ctx, hub, false) })
	if err := b.contest("Hand-off", ours, bull, asynq); err != nil {
		return err
	}
	against := func(peer *contender, work string, of func(sample) float64, times float64) {
		for _, c := range ours {
			b.compare(comparison{
				work: work, store: c.name, against: peer.name, unit: " ms", ours: c.each(of), theirs: peer.each(of), speedup: true, target: atLeast(times),
			})
		}
	}
	against(bull, "Hand-off, p50", p50, 2)
	against(bull, "Hand-off, p99", p99, 2)
	against(asynq, "Hand-off, p50", p50, 100)
	against(asynq, "Hand-off, p99", p99, 100)
	return nil
}

// order has a peer run jobs whose payload is a review.
func order(ctx context.Context, s *rig.Stack, pathAndQuery string) ([]byte, error) {
	return rig.Fetch(ctx, http.MethodPost, "http://"+s.Addr+pathAndQuery+"&payload="+url.QueryEscape(rig.Approval))
}

func (b *bench) timeHandOffs(s *rig.Stack, hand handOffs) (sample, error) {
	waits, err := hand(warmUps, warmPace)
	if err != nil {
		return sample{}, err
	}
	result, err := measure(s, b.handoffs, func() (err error) {
		waits, err = hand(b.handoffs, pace)
		return err
	}, nil)
	if err == nil {
		result.p50, result.p99 = median(waits), quantile(waits, 0.99)
	}
	return result, err
}

// holdTurns has one harness take the first turn of n pull requests. A hand-off is from the start of one of its submits
// until a second harness, in a long poll, has read the whole of the next turn.
func (s *scene) holdTurns(ctx context.Context, n int) (handOffs, error) {
	tokens, err := s.Reviewers(ctx, 2)
	if err != nil {
		return nil, err
	}
	held := make([]rig.Turn, n)
	err = steps(func() error { return s.open(ctx, 0, n) }, func() error {
		return rig.Spread(ctx, s.Addr, tokens[:1], n, func(c *rig.Conn, i int) (err error) {
			held[i], err = c.Claim(rig.Pull{Index: i}.Thread())
			return err
		})
	})
	return func(n int, every time.Duration) ([]float64, error) {
		turns, sent, got := held[:n], map[string]time.Time{}, map[string]time.Time{}
		held = held[n:]
		group, ctx := errgroup.WithContext(ctx)
		group.Go(func() error {
			return rig.Spread(ctx, s.Addr, tokens[1:], n, func(c *rig.Conn, _ int) error {
				turn, err := c.Next(60)
				if got[turn.HeadSHA] = time.Now(); err == nil && turn.ID == "" {
					return errors.New("no turn was handed on")
				}
				return err
			})
		})
		group.Go(func() error {
			return rig.Spread(ctx, s.Addr, tokens[:1], n, func(c *rig.Conn, i int) error {
				time.Sleep(every)
				sent[turns[i].HeadSHA] = time.Now()
				return c.Submit(turns[i], rig.Approval)
			})
		})
		if err := group.Wait(); err != nil {
			return nil, err
		}
		var waits []float64
		for head, at := range got {
			waits = append(waits, milliseconds(at.Sub(sent[head])))
		}
		return waits, nil
	}, err
}
