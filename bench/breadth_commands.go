package main

import (
	"cmp"
	"context"
	"net/http"

	"github.com/conclave/conclave/bench/rig"
	"github.com/conclave/conclave/internal/githubsim"
	"github.com/conclave/conclave/thread"
)

// waitCommand waits for a thread that has passed with 10 or 100 open findings.
func (b *bench) waitCommand(ctx context.Context, s *scene, scale int) (script, error) {
	cast, err := s.Cast(ctx, thread.RoleReviewer, thread.RoleReviewer)
	if err != nil {
		return nil, err
	}
	var pull rig.Pull
	n := 10 * scale
	return func(w *stopwatch) {
			w.time("`conclave wait`, with 100 findings", b.prints(ctx, s.Conclave, "is sent twice", n, "wait", s.hub.URL+pull.Path(), "--head", pull.Head()))
		}, steps(
			func() error { return s.open(ctx, 0, 1) },
			func() error { return reviewBy(ctx, cast, raising(n, thread.Minor, "the export"), rig.Approval) },
			func() error { return s.drain(ctx, 1, 1) })
}

// reportCommand lists 200 or 2,000 hunted findings.
func (b *bench) reportCommand(ctx context.Context, s *scene, scale int) (script, error) {
	hunts := 4 * scale
	return func(w *stopwatch) {
		w.time("`conclave report` of 2,000 findings", b.prints(ctx, s.Conclave, "is sent twice", hunts*perHunt, "report", "--limit", "0"))
	}, s.hunt(ctx, hunts)
}

// doctorCommand examines a server with 10 or 100 repositories.
func (b *bench) doctorCommand(ctx context.Context, s *simulated, scale int) (script, error) {
	repos := 10 * scale
	_, err := s.Reviewers(ctx, 2)
	for i := 0; i < repos && err == nil; i++ {
		_, err = s.newRepo(githubsim.RepoOptions{})
	}
	return failing(func(w *stopwatch) error {
		s.sim.ResetCalls()
		w.time("`conclave doctor` on 100 repositories", b.cli(ctx, s.Conclave, "doctor"))
		return expect("the count of policies read", len(s.sim.Calls(http.MethodGet, "/repos/*/*/contents/.github/conclave.yml")), repos)
	}), cmp.Or(err, s.rest(ctx))
}
