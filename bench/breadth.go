package main

import (
	"context"
	"strings"
	"time"

	"github.com/conclave/conclave/bench/rig"
)

// linear is what ten times the input may cost, with a quarter for noise.
var linear = atMost(12.5)

// part sets up some steps on the usual input times scale. What it passes to later is run at the end.
type part func(ctx context.Context, store rig.Store, scale int, later func(func())) (script, error)

// repeated is a part and its passes in a round. Short steps need several.
type repeated struct {
	passes int
	part   part
}

func (b *bench) parts() []repeated {
	return []repeated{
		{5, b.onHub(b.longReview)},
		{1, b.onHub(b.wholeStore)},
		{1, b.onSim(b.gitProxy)},
		{1, b.onSim(sweep)},
		{3, b.onSim(wholeHunt)},
		{1, b.onSim(huntedFix)},
		{1, b.onSim(conversation)},
		{3, b.onSim(longDiff)},
		{3, b.onSim(pathRules)},
		{1, b.onSim(mergeQueue)},
		{1, b.onHub(roster)},
		{5, b.onHub(idlers)},
		{1, b.onHub(prune)},
		{1, b.localReview},
		{3, b.onHub(b.waitCommand)},
		{3, b.onHub(b.reportCommand)},
		{3, b.onSim(b.doctorCommand)},
	}
}

// breadth times each interface on its usual input and on ten times that.
func (b *bench) breadth(ctx context.Context) error {
	return b.onEachStore(func(store rig.Store) error {
		var all []comparison
		for _, p := range b.parts() {
			some, err := b.grow(ctx, store, p.passes, p.part)
			if err != nil {
				return err
			}
			all = append(all, some...)
		}
		for i := range all {
			if strings.HasSuffix(all[i].work, inMB) {
				all[i].unit = " MB"
			}
			if all[i].work == sweepStep {
				b.count("Capacity: repositories swept in five minutes", string(store), 100*milliseconds(5*time.Minute)/median(all[i].ours), "", target{})
			}
		}
		b.worst("Ten times the input", all)
		return nil
	})
}

func (b *bench) grow(ctx context.Context, store rig.Store, passes int, p part) ([]comparison, error) {
	ctx, hangUp := context.WithCancel(ctx)
	ends := []func(){hangUp}
	defer func() {
		for _, end := range ends {
			end()
		}
	}()
	var scripts [2]script
	for i, scale := range []int{1, 10} {
		var err error
		if scripts[i], err = p(ctx, store, scale, func(end func()) { ends = append(ends, end) }); err != nil {
			return nil, err
		}
	}
	return b.twins(passes, scripts[0], scripts[1], comparison{store: string(store), against: "a tenth", target: linear})
}

// onHub gives each size a server of its own, with the mock.
func (b *bench) onHub(setUp func(context.Context, *scene, int) (script, error)) part {
	return func(ctx context.Context, store rig.Store, scale int, later func(func())) (script, error) {
		s, err := b.stage(ctx, store)
		if err != nil {
			return nil, err
		}
		later(s.Close)
		return setUp(ctx, s, scale)
	}
}

// onSim is onHub with githubsim. Only a start sweeps, so that no sweep falls into a step.
func (b *bench) onSim(setUp func(context.Context, *simulated, int) (script, error)) part {
	return func(ctx context.Context, store rig.Store, scale int, later func(func())) (script, error) {
		s, err := b.simulate(ctx, store, "CONCLAVE_SWEEP_INTERVAL=1h")
		if err != nil {
			return nil, err
		}
		later(s.Close)
		return setUp(ctx, s, scale)
	}
}
