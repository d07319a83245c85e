package demo

import (
	"context"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/conclave/conclave/internal/githubsim"
	"github.com/conclave/conclave/internal/wire"
	"github.com/conclave/conclave/thread"
)

const (
	historyLength = 32 * 24 * time.Hour
	pastPulls     = 44
	mendedReason  = "The new commit mends it."
)

// fillConsole plays a month at another organisation, out of the story's harnesses' reach, and prints the way in.
func (s *stage) fillConsole(ctx context.Context) error {
	s.say("\nPlaying a month of made-up reviews, to fill the console…")
	r := &replay{stage: s, ctx: ctx, dice: rand.New(rand.NewPCG(3, 7)), repos: map[string]*githubsim.Repo{}} //nolint:gosec // the same history every time
	for _, name := range []string{billing, gateway} {
		r.do(func() (err error) {
			r.repos[name], err = s.sim.CreateRepo(githubsim.RepoOptions{Name: name, Public: name == gateway})
			return err
		})
		for _, c := range changes {
			r.do(func() error { return r.repos[name].SetRole(c.author, "write") })
		}
	}
	cast := []*actor{
		r.hire("atlas", "vendor-a", 4*time.Minute, 0.62, thread.RoleReviewer, thread.RoleHunter),
		r.hire("birch", "vendor-b", 150*time.Second, 0.34, thread.RoleReviewer, thread.RoleValidator),
		r.hire("cedar", "vendor-c", 80*time.Second, 0.11),
	}
	for i := range pastPulls {
		s.clock.until(historyLength * time.Duration(pastPulls-i) / (pastPulls + 1))
		r.pastPull(&changes[i%len(changes)], cast)
	}
	r.today(cast[0], cast[1], cast[2])
	if r.err != nil {
		return fmt.Errorf("play the history: %w", r.err)
	}
	link, err := s.server.Console.Link(ctx, s.adminToken)
	if err == nil {
		s.say("\nOpen the console, signed in:\n\n  %s", link)
	}
	return err
}

// pastPull plays one pull request to its merge. The dearer a reviewer, the more often it is right.
func (r *replay) pastPull(c *change, cast []*actor) {
	around := func(first int) (_, _, _ *actor) { return cast[first], cast[(first+1)%3], cast[(first+2)%3] }
	right, wrong := []int{0, 0, 0, 1, 1, 2}[r.dice.IntN(6)], []int{0, 1, 2, 2}[r.dice.IntN(4)]
	switch luck := r.dice.IntN(10); {
	case luck < 2:
		one, two, _ := around(right)
		r.chore().vote(one).vote(two).merge()
	case luck < 7:
		finder, second, third := around(right)
		s, fixed := r.propose(c), vote("F1", thread.Fixed, mendedReason)
		if luck < 4 {
			s.vote(third) // it misses the bug
		}
		s.raise(finder, c.bug).vote(second, vote("F1", thread.Confirm, c.proof)).mend(c).vote(finder, fixed).vote(second, fixed).merge()
	case luck < 9:
		raiser, second, third := around(wrong)
		denial := vote("F1", thread.Deny, c.rebuttal)
		r.propose(c).mend(c).raise(raiser, c.alarm).vote(second, denial).vote(third, denial).merge()
	default:
		raiser, second, _ := around(wrong)
		s := r.propose(c).mend(c).raise(raiser, c.alarm).vote(second, vote("F1", thread.Confirm, "It looks possible."))
		r.do(func() error {
			_, err := r.admin.Dismiss(r.ctx, s.id, "F1", wire.DismissRequest{Reason: c.rebuttal})
			return err
		})
		s.merge()
	}
}

// today leaves a thread in each state, and a harness too.
func (r *replay) today(atlas, birch, cedar *actor) {
	r.clock.until(9 * time.Hour)
	r.chore().vote(birch).giveUp(r.hire("dune", "vendor-c", 0, 0), wire.ReleaseRequest{Reason: "the agent exited with status 1"})
	r.clock.until(5 * time.Hour)
	r.chore().vote(cedar).vote(atlas)
	r.huntHoles(atlas, birch)
	r.clock.until(3 * time.Hour)
	c := &changes[3]
	r.propose(c).raise(birch, c.bug).vote(cedar, vote("F1", thread.Deny, "The router cleans the path first.")).
		vote(birch, vote("F1", thread.Confirm, "It cleans the path, not the query."))

	r.clock.until(70 * time.Minute)
	c = &changes[0]
	fixed := vote("F1", thread.Fixed, "Every attempt now sends the order's id as its key.")
	r.propose(c).raise(cedar, c.bug, c.alarm).
		vote(birch, vote("F1", thread.Confirm, c.proof), vote("F2", thread.Deny, c.rebuttal)).mend(c).
		review(atlas, []thread.SubmittedFinding{sleepIgnoresContext}, fixed, vote("F2", thread.Deny, "Three attempts cannot overflow a Duration.")).
		vote(cedar, vote("F1", thread.Fixed, "One charge, however many retries."), vote("F3", thread.Confirm, "Cancelled after 1s, it returns after 7s."))

	r.clock.until(20 * time.Minute)
	r.open(gateway, "newcomer", githubsim.PullOptions{Title: "Support IPv6 allow lists", Fork: true})
	r.chore().giveUp(r.hire("elm", "vendor-a", 0, 0), wire.ReleaseRequest{Reason: "the quota is spent", RetryAfterSeconds: 3 * 3600})
	r.clock.until(3 * time.Minute)
	s := r.chore().vote(birch)
	r.clock.until(0)
	r.do(func() error { // nothing waits for it, but it then shows as connected
		_, err := birch.Next(r.ctx, wire.NextRequest{Kinds: []thread.Kind{thread.KindValidate}})
		return err
	})
	s.turn(atlas, func(turnID string) error {
		_, err := atlas.Heartbeat(r.ctx, turnID)
		return err
	})
}

// huntHoles leaves a filed, a held and a rejected finding.
func (r *replay) huntHoles(hunter, validator *actor) {
	var found []thread.HuntedFinding
	for _, f := range []thread.SubmittedFinding{changes[1].bug, changes[3].bug, changes[4].alarm} {
		found = append(found, thread.HuntedFinding{Severity: f.Severity, Title: f.Title, Body: f.Body, Path: f.Path, Line: f.Line, Evidence: "See `" + thread.Place(f.Path, f.Line, 0) + "`."})
	}
	r.do(func() error {
		_, err := r.admin.StartHunt(r.ctx, wire.HuntRequest{Repo: gateway, Prompt: "Races, and input that reaches the file system"})
		return err
	})
	r.do(func() error {
		return perform(r.ctx, hunter.Client, thread.KindHunt, thread.HuntSubmission{Findings: found})
	})
	for _, validation := range []thread.Validation{
		{Real: new(true), Security: new(false), Reason: changes[1].proof}, {Real: new(true), Security: new(true), Reason: changes[3].proof}, {Real: new(false), Reason: changes[4].rebuttal},
	} {
		r.do(func() error { return perform(r.ctx, validator.Client, thread.KindValidate, validation) })
	}
}
