package main

import (
	"context"
	"os"
	"path/filepath"

	"github.com/conclave/conclave/bench/rig"
	"github.com/conclave/conclave/internal/githubsim"
)

// gitProxy is a fetch of 1,000 or 10,000 files through the server.
func (b *bench) gitProxy(ctx context.Context, s *simulated, scale int) (script, error) {
	var turn rig.Turn
	repo, err := s.sim.CreateRepo(githubsim.RepoOptions{Name: "acme/shop", Files: source(1000*scale, 1, 0)})
	if err != nil {
		return nil, err
	}
	if _, err := s.openPull(ctx, repo, nil); err != nil {
		return nil, err
	}
	tokens, err := s.Reviewers(ctx, 1)
	if err != nil {
		return nil, err
	}
	err = rig.Spread(ctx, s.Addr, tokens, 1, func(c *rig.Conn, _ int) (err error) { turn, err = c.Next(60); return err })
	return func(w *stopwatch) {
		dir := filepath.Join(s.Dir, "fetched")
		w.untimed("git init", func() error {
			return steps(func() error { return os.RemoveAll(dir) }, func() error { return b.git(ctx, "init", "--quiet", "--bare", dir) })
		})
		allocating(ctx, w, s.Conclave, "fetch 10,000 files through the git proxy", func() error {
			return b.git(ctx, "-C", dir, "-c", "http.extraHeader=Authorization: Bearer "+tokens[0], "fetch", "--quiet",
				s.URL+"/v1/turns/"+turn.ID+"/repo.git", turn.HeadSHA)
		})
	}, err
}
