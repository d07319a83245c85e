package main

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/conclave/conclave/bench/rig"
	"github.com/conclave/conclave/internal/githubsim"
	"github.com/conclave/conclave/thread"
)

// mergeQueue is the checks of 5 or 50 merge groups, queued at once.
func mergeQueue(ctx context.Context, s *simulated, scale int) (script, error) {
	cast, err := s.Cast(ctx, thread.RoleReviewer, thread.RoleReviewer)
	return failing(func(w *stopwatch) error {
		repo, err := s.newRepo(githubsim.RepoOptions{MergeQueue: true})
		for i := 0; i < 5*scale && err == nil; i++ {
			if _, err = repo.OpenPull(githubsim.PullOptions{Files: githubsim.Files{fmt.Sprint("file", i): exportLine}}); err == nil {
				err = reviewBy(ctx, cast, rig.Approval, rig.Approval)
			}
		}
		if err := cmp.Or(err, s.rest(ctx)); err != nil {
			return err
		}
		var waiting []githubsim.MergeGroup
		enqueue := func() error {
			for _, pull := range repo.Pulls() {
				group, err := pull.Enqueue()
				if err != nil {
					return err
				}
				waiting = append(waiting, group)
			}
			return nil
		}
		allocating(ctx, w, s.Conclave, "pass 50 merge groups", until(ctx, enqueue, func() bool {
			waiting = slices.DeleteFunc(waiting, func(g githubsim.MergeGroup) bool { return repo.Check(g.HeadSHA).State() == "success" })
			return len(waiting) == 0
		}))
		return nil
	}), err
}
