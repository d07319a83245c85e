package main

import (
	"context"
	"fmt"

	"github.com/conclave/conclave/bench/rig"
	"github.com/conclave/conclave/internal/githubsim"
)

// simulated is conclave with githubsim, for the rows that need real git or GitHub's own accounting.
type simulated struct {
	*rig.Conclave
	sim *githubsim.Sim
}

func (b *bench) simulate(ctx context.Context, store rig.Store, env ...string) (*simulated, error) {
	sim, err := githubsim.Start(githubsim.Options{App: githubsim.App{ID: rig.AppID, WebhookSecret: rig.Secret}})
	if err != nil {
		return nil, err
	}
	c, err := b.Conclave(ctx, store, sim.URL(), append(env, "CONCLAVE_GITHUB_PRIVATE_KEY="+string(sim.App().PEM()))...)
	if err != nil {
		_ = sim.Close() // the first error says more
		return nil, err
	}
	sim.SetWebhookURL(c.URL + "/webhook")
	return &simulated{c, sim}, nil
}

func (s *simulated) Close() {
	s.Conclave.Close()
	_ = s.sim.Close() // only a temporary folder is at stake
}

// rest waits until GitHub has delivered everything and the server has done all that follows from it.
func (s *simulated) rest(ctx context.Context) error {
	flush, settle := func() error { return s.sim.Flush(ctx) }, func() error { return s.Settle(ctx) }
	return steps(flush, settle, flush, settle)
}

// openPull opens a pull request and waits until it is on offer.
func (s *simulated) openPull(ctx context.Context, repo *githubsim.Repo, files githubsim.Files) (*githubsim.Pull, error) {
	pull, err := repo.OpenPull(githubsim.PullOptions{Title: fmt.Sprint("Change ", len(repo.Pulls())), Files: files})
	if err != nil {
		return nil, err
	}
	return pull, s.rest(ctx)
}
