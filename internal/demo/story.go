package demo

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/conclave/conclave/internal/githubsim"
	"github.com/conclave/conclave/thread"
)

func (s *stage) reviewStory(ctx context.Context, cast []*reviewer) error {
	pull, err := s.repo.OpenPull(githubsim.PullOptions{Title: "Show the average price", Files: githubsim.Files{averagePath: averageWithBug}})
	if err != nil {
		return err
	}
	s.say("\nA pull request is opened: %q\n\n    return c.Total() / len(c.Prices)\n", pull.Info().Title)
	if err := s.showCheck(ctx, pull, "in_progress"); err != nil {
		return err
	}
	if err := s.playRound(ctx, cast, pull, "failure"); err != nil {
		return err
	}
	if _, err := pull.Push(githubsim.Write(averagePath, averageFixed)); err != nil {
		return err
	}
	s.say("\nThe author pushes a guard for the empty cart.")
	return s.playRound(ctx, cast, pull, "success")
}

// playRound has each reviewer take a turn, and waits for the check that follows.
func (s *stage) playRound(ctx context.Context, cast []*reviewer, pull *githubsim.Pull, check string) error {
	for _, r := range cast {
		said, after, err := r.review(ctx)
		if err != nil {
			return err
		}
		s.say("  %s: %s", r.slug, strings.ReplaceAll(string(said.Verdict), "_", " "))
		for _, f := range after.Findings[len(after.Findings)-len(said.Findings):] {
			s.say("      raises %s  %s", f.ID, f.Title)
		}
		for _, v := range said.Votes {
			s.say("      votes %s on %s  %s", v.Vote, v.Finding, v.Reason)
		}
	}
	return s.showCheck(ctx, pull, check)
}

func (s *stage) showCheck(ctx context.Context, pull *githubsim.Pull, state string) error {
	run, err := pull.WaitCheck(ctx, state)
	if err != nil {
		return fmt.Errorf("wait for the check to be %s: %w", state, err)
	}
	s.say("  check [%s] %s", run.State(), run.Output.Title)
	return nil
}

// yourTurn leaves a pull request for the user, and has a scripted reviewer second whatever they say.
func (s *stage) yourTurn(ctx context.Context, second *reviewer) error {
	_, token, err := s.join(ctx, "you", thread.Grant{Family: "human"})
	if err != nil {
		return err
	}
	pull, err := s.repo.OpenPull(githubsim.PullOptions{Title: "Add discounts", Files: githubsim.Files{"discount.go": discount}})
	if err != nil {
		return err
	}
	s.say(byHand, pull.URL(), s.server.URL, token, s.adminToken)
	s.sim.OnCheckRun(func(run githubsim.CheckRun) {
		if run.RepositoryID == s.repo.ID() {
			s.say("  check [%s] %s", run.State(), run.Output.Title)
		}
	})
	for event, err := range second.Follow(ctx, "") {
		if err != nil {
			return err
		}
		if event.Type == thread.TurnEnded(thread.Submitted) && event.Actor != second.slug && event.State == "open" {
			if _, _, err := second.review(ctx); err != nil && !errors.Is(err, errNoTurn) {
				return err
			}
		}
	}
	return nil
}

const byHand = `
Your turn: %s waits for a review. In another terminal:

  export CONCLAVE_URL=%s CONCLAVE_TOKEN=%s
  api() { p=$1; shift; curl -sS -H "Authorization: Bearer $CONCLAVE_TOKEN" "$CONCLAVE_URL/v1/$p" "$@"; }
  turn=$(api turns/next -d '{"wait_seconds":5}' | cut -d'"' -f4)
  api turns/$turn/diff
  api turns/$turn/submit -d '{"stance":"independent","verdict":"request_changes",
    "findings":[{"severity":"major","title":"percent/100 is always 0","path":"discount.go","line":5}]}'

A scripted reviewer then follows you. The admin token is %s. Ctrl-C ends the demo.
`
