package main

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"runtime"
	"slices"
	"time"

	"github.com/conclave/conclave/bench/rig"
)

// sample is one contender's round.
type sample struct {
	rate, p50, p99 float64 // a second; milliseconds
	cpu, redisCPU  float64 // microseconds for each operation
	memory         float64 // the peaks of the server and its Redis together, in MB
	generator      float64 // how busy this process kept its cores, in percent
}

// contender is one side of a comparison. Each round starts it afresh.
type contender struct {
	name    string
	round   func() (sample, error)
	samples []sample
}

func (c *contender) each(figure func(sample) float64) []float64 {
	values := make([]float64, len(c.samples))
	for i, s := range c.samples {
		values[i] = figure(s)
	}
	return values
}

func rate(s sample) float64   { return s.rate }
func p50(s sample) float64    { return s.p50 }
func p99(s sample) float64    { return s.p99 }
func memory(s sample) float64 { return s.memory }

// onStores makes conclave a contender on each store.
func (b *bench) onStores(note string, round func(rig.Store) (sample, error)) (ours []*contender) {
	for _, store := range b.stores {
		ours = append(ours, &contender{name: string(store) + note, round: func() (sample, error) { return round(store) }})
	}
	return ours
}

// contest runs the rounds, and lists what each contender cost.
func (b *bench) contest(work string, ours []*contender, peers ...*contender) error {
	all := slices.Concat(ours, peers)
	err := b.interleave(len(all), func(i int) error {
		s, err := all[i].round()
		if err != nil {
			return fmt.Errorf("%s: %w", all[i].name, err)
		}
		all[i].samples = append(all[i].samples, s)
		return nil
	})
	if err == nil {
		for _, c := range all {
			b.cost(work, c, slices.Contains(ours, c))
		}
	}
	return err
}

// interleave calls do for 0 to n-1 in each round, in a new order every time.
func (b *bench) interleave(n int, do func(i int) error) error {
	for range b.rounds {
		for _, i := range rand.Perm(n) { //nolint:gosec // an order, not a secret
			if err := do(i); err != nil {
				return err
			}
		}
	}
	return nil
}

// measure times work of so many operations. The CPU time also covers drain, the work that it leaves behind.
func measure(s *rig.Stack, operations int, work, drain func() error) (sample, error) {
	runtime.GC()
	server, redis, own, began := s.Usage(), s.Redis.Usage(), rig.UsageOf(os.Getpid()), time.Now()
	err := work()
	took, busy := time.Since(began), rig.UsageOf(os.Getpid()).CPU-own.CPU
	if err == nil && drain != nil {
		err = drain()
	}
	each := func(d time.Duration) float64 { return float64(d.Microseconds()) / float64(operations) }
	return sample{
		rate: float64(operations) / took.Seconds(), cpu: each(s.Usage().CPU - server.CPU), redisCPU: each(s.Redis.Usage().CPU - redis.CPU),
		memory: float64(s.Usage().Peak+s.Redis.Usage().Peak) / megabyte, generator: 100 * busy.Seconds() / took.Seconds() / float64(runtime.GOMAXPROCS(0)),
	}, err
}

const megabyte = 1 << 20

// scene is conclave with a GitHub mock of its own.
type scene struct {
	*rig.Conclave
	hub *rig.Hub
}

func (b *bench) stage(ctx context.Context, store rig.Store, env ...string) (*scene, error) {
	hub := rig.NewHub()
	c, err := b.Conclave(ctx, store, hub.URL, env...)
	if err != nil {
		hub.Close()
		return nil, err
	}
	return &scene{c, hub}, nil
}

func (s *scene) Close() {
	s.Conclave.Close()
	s.hub.Close()
}

// open makes the threads of the pull requests from first up to end, and waits for their check runs.
func (s *scene) open(ctx context.Context, first, end int) error {
	if err := rig.Deliver(ctx, s.Addr, end-first, func(i int) []byte { return rig.Pull{Index: first + i}.Delivery("opened") }); err != nil {
		return err
	}
	return s.drain(ctx, end, 0)
}

// merge closes the pull requests from first up to end.
func (s *scene) merge(ctx context.Context, first, end int) error {
	if err := rig.Deliver(ctx, s.Addr, end-first, func(i int) []byte { return rig.Pull{Index: first + i}.Delivery("closed") }); err != nil {
		return err
	}
	return s.Settle(ctx)
}

// drain waits for check runs on so many heads, so many of them green, and an empty backlog.
func (s *scene) drain(ctx context.Context, heads, green int) error {
	if err := s.hub.WaitChecks(ctx, heads, green); err != nil {
		return err
	}
	return s.Settle(ctx)
}

func milliseconds(d time.Duration) float64 { return d.Seconds() * 1000 }

// quantile interpolates between the two nearest values.
func quantile(values []float64, q float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	whole, part := math.Modf(q * float64(len(sorted)-1))
	return sorted[int(whole)]*(1-part) + sorted[min(int(whole)+1, len(sorted)-1)]*part
}

func median(values []float64) float64 { return quantile(values, 0.5) }
