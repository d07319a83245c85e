package main

import (
	"context"
	"fmt"
	"net/http"

	"github.com/conclave/conclave/bench/rig"
	"github.com/conclave/conclave/internal/githubsim"
	"github.com/conclave/conclave/thread"
)

// calls counts what a pull request costs at GitHub and in model turns. The store has no bearing on it. Three
// reviewers take every turn that they are offered, and the server catches up after each, so no two writes merge.
func (b *bench) calls(ctx context.Context) error {
	ctx, hangUp := context.WithCancel(ctx)
	defer hangUp()
	s, err := b.simulate(ctx, b.stores[0], "CONCLAVE_SWEEP_INTERVAL=1h")
	if err != nil {
		return err
	}
	defer s.Close()
	repo, err := s.sim.CreateRepo(githubsim.RepoOptions{Name: "acme/shop"})
	if err != nil {
		return err
	}
	tokens, err := s.Reviewers(ctx, 3)
	if err != nil {
		return err
	}
	for _, story := range []struct {
		name                 string
		bug                  bool
		calls, writes, turns target
	}{
		{name: "a repository's first pull request"},
		{"a clean pull request", false, atMost(7), atMost(3), atMost(2)},
		{name: "one finding and its fix", bug: true, turns: atMost(5)},
	} {
		if err := s.rest(ctx); err != nil {
			return err
		}
		s.sim.ResetCalls()
		turns, err := s.play(ctx, repo, tokens, story.bug)
		if err != nil {
			return fmt.Errorf("%s: %w", story.name, err)
		}
		counts := s.sim.Counts()
		b.count("GitHub calls for "+story.name, "either", float64(counts.Reads+counts.Writes), "", story.calls)
		b.count("Writes among them", "either", float64(counts.Writes), "", story.writes)
		if story.turns != (target{}) {
			b.count("Model turns for "+story.name, "either", float64(turns), "", story.turns)
		}
	}
	return b.idleCalls(ctx)
}

// play takes a pull request to its green check, and returns the turns that this took.
func (s *simulated) play(ctx context.Context, repo *githubsim.Repo, tokens []string, bug bool) (turns int, err error) {
	pull, err := s.openPull(ctx, repo, githubsim.Files{"export.go": fmt.Sprintln("package export //", len(repo.Pulls()))})
	if err != nil {
		return 0, err
	}
	first, later := rig.Approval, rig.Approval
	if bug {
		if turns, err = s.exhaust(ctx, tokens, raising(1, thread.Major, "the export"), confirming); err != nil {
			return 0, err
		}
		if _, err := pull.Push(githubsim.Write("export.go", "package export // mended\n")); err != nil {
			return 0, err
		}
		first, later = mended, mended
	}
	more, err := s.exhaust(ctx, tokens, first, later)
	if state := pull.Check().State(); err == nil && state != "success" {
		err = fmt.Errorf("the check ended as %q", state)
	}
	return turns + more, err
}

// exhaust has the reviewers read the diff and submit until none is offered a turn.
func (s *simulated) exhaust(ctx context.Context, tokens []string, review, later string) (turns int, err error) {
	for i, refused := 0, 0; refused < len(tokens) && err == nil; i++ {
		err = rig.Spread(ctx, s.Addr, []string{tokens[i%len(tokens)]}, 1, func(c *rig.Conn, _ int) error {
			if err := s.rest(ctx); err != nil {
				return err
			}
			turn, err := c.Next(0)
			if refused++; err != nil || turn.ID == "" {
				return err
			}
			err = steps(get(c, "/v1/turns/"+turn.ID+"/diff"), func() error { return c.Submit(turn, review) })
			turns, refused, review = turns+1, 0, later
			return err
		})
	}
	return turns, err
}

// idleCalls counts what three sweeps of a repository with an open pull request are charged, once two have seen it.
func (b *bench) idleCalls(ctx context.Context) error {
	s, err := b.simulate(ctx, b.stores[0], "CONCLAVE_SWEEP_INTERVAL=1s")
	if err != nil {
		return err
	}
	defer s.Close()
	repo, err := s.sim.CreateRepo(githubsim.RepoOptions{Name: "acme/shop"})
	if err == nil {
		_, err = s.openPull(ctx, repo, nil)
	}
	for _, sweeps := range []int{2, 3} {
		if err == nil {
			s.sim.ResetCalls()
			err = s.sweeps(ctx, sweeps)
		}
	}
	if err == nil {
		b.count("GitHub calls that cost quota, for an idle repository", "either", float64(s.sim.Counts().Billed), "", atMost(0))
	}
	return err
}

// sweeps waits until the calls on record show n passes over a repository, by the last call of each.
func (s *simulated) sweeps(ctx context.Context, n int) error {
	return rig.Until(ctx, "the repositories are swept", func() (bool, error) {
		return len(s.sim.Calls(http.MethodGet, "/repos/*/*/git/matching-refs/**")) >= n, nil
	})
}
