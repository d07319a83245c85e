package main

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/conclave/conclave/bench/rig"
)

// stopwatch keeps the milliseconds of named steps. After a failure it runs no more.
type stopwatch struct {
	names []string
	times map[string][]float64
	err   error
}

func (w *stopwatch) time(name string, step func() error) {
	began := time.Now()
	w.untimed(name, step)
	w.add(name, milliseconds(time.Since(began)))
}

func (w *stopwatch) untimed(name string, step func() error) {
	if w.err != nil {
		return
	}
	if err := step(); err != nil && w.err == nil { // a step within it may have failed first
		w.err = fmt.Errorf("%s: %w", name, err)
	}
}

func (w *stopwatch) add(name string, value float64) {
	if w.times == nil {
		w.times = map[string][]float64{}
	}
	if w.times[name] == nil {
		w.names = append(w.names, name)
	}
	w.times[name] = append(w.times[name], value)
}

// script is a series of steps on one input.
type script func(*stopwatch)

// failing makes a script of one whose set-up and checks can fail between its steps.
func failing(play func(*stopwatch) error) script {
	return func(w *stopwatch) { w.untimed("between steps", func() error { return play(w) }) }
}

// twins runs the same steps on a small input and a large one, taking turns so many times a round. It compares each
// step's median in a round, and fills in the rest from like.
func (b *bench) twins(passes int, small, large script, like comparison) ([]comparison, error) {
	var watches [2]stopwatch
	for range passes {
		err := b.interleave(2, func(i int) error {
			[]script{small, large}[i](&watches[i])
			return watches[i].err
		})
		if err != nil {
			return nil, err
		}
	}
	byRound := func(times []float64) (medians []float64) {
		for round := range slices.Chunk(times, len(times)/b.rounds) {
			medians = append(medians, median(round))
		}
		return medians
	}
	var all []comparison
	for _, name := range watches[0].names {
		c := like
		c.work, c.unit = like.work+name, cmp.Or(like.unit, " ms")
		c.theirs, c.ours = byRound(watches[0].times[name]), byRound(watches[1].times[name])
		all = append(all, c)
	}
	return all, nil
}

// worst lists the comparisons in detail, and the one with the highest ratio among the targets.
func (r *report) worst(work string, all []comparison) {
	for _, c := range all {
		r.details = append(r.details, c.String())
	}
	c := slices.MaxFunc(all, func(a, b comparison) int { return cmp.Compare(median(a.ratios()), median(b.ratios())) })
	c.work = fmt.Sprintf("%s, the worst of %d: %s", work, len(all), c.work)
	r.compare(c)
}

// onEachStore runs a row that compares conclave with itself.
func (b *bench) onEachStore(row func(store rig.Store) error) error {
	for _, store := range b.stores {
		if err := row(store); err != nil {
			return fmt.Errorf("%s: %w", store, err)
		}
	}
	return nil
}
