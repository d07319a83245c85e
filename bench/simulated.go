package main

import (
	"context"
	"fmt"

	"github.com/conclave/conclave/bench/rig"
	"github.com/conclave/conclave/internal/githubsim"
	"github.com/conclave/conclave/thread"
)

// simulated is conclave with githubsim, for the rows that need real git or GitHub's own accounting.
type simulated struct {
	*rig.Conclave
	sim   *githubsim.Sim
	repos int // that newRepo has made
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
	return &simulated{Conclave: c, sim: sim}, nil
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

// newRepo makes a repository that no earlier pass has touched.
func (s *simulated) newRepo(options githubsim.RepoOptions) (*githubsim.Repo, error) {
	s.repos++
	options.Name = fmt.Sprint("acme/service-", s.repos)
	return s.sim.CreateRepo(options)
}

// newPull opens a pull request in a new repository, and returns its thread's id too.
func (s *simulated) newPull(ctx context.Context, files githubsim.Files) (pull *githubsim.Pull, id string, err error) {
	repo, err := s.newRepo(githubsim.RepoOptions{})
	if err == nil {
		pull, err = s.openPull(ctx, repo, files)
	}
	if err != nil {
		return nil, "", err
	}
	return pull, thread.ID(repo.ID(), pull.Number()), nil
}
