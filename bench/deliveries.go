package main

import (
	"context"
	"slices"

	"github.com/conclave/conclave/bench/rig"
)

// burst is deliveries that were signed beforehand. The first half warms a server up: its tokens, policies,
// connections and, for Node, its compiler.
type burst [][]byte

func newBurst(measured int) burst {
	all := make(burst, 2*measured)
	for i := range all {
		all[i] = rig.Pull{Index: i}.Delivery("opened")
	}
	return all
}

func (d burst) half() int { return len(d) / 2 }

func (d burst) warm(ctx context.Context, s *rig.Stack) error {
	return rig.Deliver(ctx, s.Addr, d.half(), func(i int) []byte { return d[i] })
}

func (d burst) send(ctx context.Context, s *rig.Stack) error {
	return rig.Deliver(ctx, s.Addr, d.half(), func(i int) []byte { return d[d.half()+i] })
}

// steps runs each until one fails.
func steps(all ...func() error) error {
	for _, step := range all {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

// wholePath times deliveries until each has its check run and the backlog is empty.
func (b *bench) wholePath(ctx context.Context) error {
	d := newBurst(b.deliveries)
	round := func(s *rig.Stack, drain func(heads int) error, around func(func() error) error) (result sample, err error) {
		err = steps(func() error { return d.warm(ctx, s) }, func() error { return drain(d.half()) }, func() error {
			return around(func() (err error) {
				result, err = measure(s, d.half(), func() error {
					return steps(func() error { return d.send(ctx, s) }, func() error { return drain(len(d)) })
				}, nil)
				return err
			})
		})
		return result, err
	}
	ours := b.onStores("", func(store rig.Store) (sample, error) {
		s, err := b.stage(ctx, store)
		if err != nil {
			return sample{}, err
		}
		defer s.Close()
		return round(s.Stack, func(heads int) error { return s.drain(ctx, heads, 0) },
			func(work func() error) error { return s.Profiled(ctx, "path-"+string(store), work) })
	})
	peer := &contender{name: "go-github and asynq", round: func() (sample, error) {
		hub := rig.NewHub()
		defer hub.Close()
		s, err := b.Asynq(ctx, hub, true)
		if err != nil {
			return sample{}, err
		}
		defer s.Close()
		return round(s, func(heads int) error { return hub.WaitChecks(ctx, heads, 0) }, func(work func() error) error { return work() })
	}}
	if err := b.contest("Whole path", ours, peer); err != nil {
		return err
	}
	for _, c := range ours {
		b.opened[c.name] = median(c.each(rate))
		b.compare(comparison{
			work: "Whole path: delivery to check run", store: c.name, against: peer.name, unit: "/s",
			ours: c.each(rate), theirs: peer.each(rate), target: atLeast(5),
		})
	}
	return nil
}

// intake times deliveries until each is answered. conclave goes on to make threads and check runs on the same core,
// which Probot's empty handler does not, so it is also timed while GitHub hangs and that work has to wait.
func (b *bench) intake(ctx context.Context) error {
	d := newBurst(b.deliveries)
	conclave := func(profile string, stalled bool) func(rig.Store) (sample, error) {
		return func(store rig.Store) (result sample, err error) {
			s, err := b.stage(ctx, store)
			if err != nil {
				return result, err
			}
			defer s.Close()
			s.hub.Stalled.Store(stalled)
			if err = d.warm(ctx, s.Stack); err == nil && !stalled {
				err = s.drain(ctx, d.half(), 0)
			}
			if err != nil {
				return result, err
			}
			err = s.Profiled(ctx, profile+string(store), func() (err error) {
				result, err = measure(s.Stack, d.half(), func() error { return d.send(ctx, s.Stack) }, nil)
				return err
			})
			return result, err
		}
	}
	ours := slices.Concat(b.onStores(", GitHub hanging", conclave("storing-", true)), b.onStores(", jobs running", conclave("intake-", false)))
	peer := &contender{name: "Probot", round: func() (sample, error) {
		s, err := b.Probot(ctx)
		if err != nil {
			return sample{}, err
		}
		defer s.Close()
		if err := d.warm(ctx, s); err != nil {
			return sample{}, err
		}
		return measure(s, d.half(), func() error { return d.send(ctx, s) }, nil)
	}}
	if err := b.contest("Intake", ours, peer); err != nil {
		return err
	}
	for _, c := range ours {
		b.compare(comparison{
			work: "Intake: verified and on disk", store: c.name, against: peer.name, unit: "/s",
			ours: c.each(rate), theirs: peer.each(rate), target: atLeast(2),
		})
	}
	for _, c := range ours {
		b.compare(comparison{
			work: "Intake: peak memory", store: c.name, against: peer.name, unit: " MB",
			ours: c.each(memory), theirs: peer.each(memory), target: atMost(0.5),
		})
	}
	return nil
}
