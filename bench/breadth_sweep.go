package main

import (
	"context"

	"github.com/conclave/conclave/internal/githubsim"
)

const sweepStep = "sweep 100 repositories"

// sweep is the one at a start, over 10 or 100 repositories that each have five open pull requests.
func sweep(ctx context.Context, s *simulated, scale int) (script, error) {
	s.Stop()
	s.sim.SetWebhookURL("")
	repos := 10 * scale
	for range repos {
		repo, err := s.newRepo(githubsim.RepoOptions{})
		for number := 1; number <= 5 && err == nil; number++ {
			_, err = repo.PutSynthetic(githubsim.SyntheticPull{Number: number})
		}
		if err != nil {
			return nil, err
		}
	}
	swept := func() error { return s.sweeps(ctx, repos) }
	start := func() error { s.Stop(); s.sim.ResetCalls(); return s.Start(ctx) }
	return func(w *stopwatch) {
		w.untimed("start", start)
		allocating(ctx, w, s.Conclave, sweepStep, swept)
	}, steps(start, swept, func() error { return s.Settle(ctx) })
}
