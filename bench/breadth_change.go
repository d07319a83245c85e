package main

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/conclave/conclave/internal/githubsim"
	"github.com/conclave/conclave/thread"
)

const exportLine = "\tretry(batch)\n"

// export is the file that the findings here point at, with so many lines.
func export(lines int) githubsim.Files {
	return githubsim.Files{"export.go": strings.Repeat(exportLine, lines)}
}

// longDiff is a turn's diff of 2,000 or 20,000 lines.
func longDiff(ctx context.Context, s *simulated, scale int) (script, error) {
	cast, err := s.Cast(ctx, thread.RoleReviewer)
	lines := 2000*scale - 10 // with its header, within GitHub's limit
	return failing(func(w *stopwatch) error {
		if _, _, err := s.newPull(ctx, export(lines)); err != nil {
			return err
		}
		turn, err := take(ctx, cast[0], thread.KindReview)
		if err != nil {
			return err
		}
		w.time("a turn's diff of 20,000 lines", func() error {
			diff, err := cast[0].Diff(ctx, turn.ID)
			return cmp.Or(err, expect("the count of lines", strings.Count(string(diff), exportLine), lines))
		})
		return nil
	}), err
}

// pathRules announces a change of 25 or 250 files under 50 rules, of which only the last matches, and only one file.
func pathRules(ctx context.Context, s *simulated, scale int) (script, error) {
	policy := "paths:\n"
	for i := range 49 {
		policy += fmt.Sprintf("  - {match: ['area%d/**', '**/*.{sql,v%[1]d}'], quorum: 4}\n", i)
	}
	policy += fmt.Sprintf("  - {match: ['**/file%d.go'], quorum: 3}\n", 25*scale-1)
	repo, err := s.newRepo(githubsim.RepoOptions{Files: githubsim.Files{".github/conclave.yml": policy}})
	s.sim.SetWebhookURL("") // or a delivery would do the work first
	return failing(func(w *stopwatch) error {
		pull, err := s.openPull(ctx, repo, source(25*scale, 1, len(repo.Pulls())))
		if err != nil {
			return err
		}
		allocating(ctx, w, s.Conclave, "path rules over 250 files", func() error {
			t, err := s.Admin.Announce(ctx, pull.URL())
			if err != nil {
				return err
			}
			return expect("the quorum", t.Quorum, 3)
		})
		return nil
	}), err
}
