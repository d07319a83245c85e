package demo

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/conclave/conclave/internal/client"
	"github.com/conclave/conclave/internal/githubsim"
	"github.com/conclave/conclave/internal/wire"
	"github.com/conclave/conclave/thread"
)

// clock is the server's. It starts in the past, and the history moves it on to the present.
type clock struct{ behind atomic.Int64 }

func (c *clock) now() time.Time { return time.Now().Add(-time.Duration(c.behind.Load())) }

// until moves the clock on to that long ago, unless it is past it.
func (c *clock) until(ago time.Duration) { c.behind.Store(max(min(c.behind.Load(), int64(ago)), 0)) }

func (c *clock) skip(d time.Duration) { c.until(time.Duration(c.behind.Load()) - d) }

// actor is a harness of the history, with the time and the money that it usually reports for a turn.
type actor struct {
	*client.Client
	took time.Duration
	cost float64
}

// replay plays people and harnesses through GitHub and the API. After its first error, every step does nothing.
type replay struct {
	*stage
	ctx    context.Context //nolint:containedctx // it is one script, run once
	err    error
	dice   *rand.Rand
	repos  map[string]*githubsim.Repo
	opened int
}

// scene is one pull request.
type scene struct {
	*replay
	pull *githubsim.Pull
	id   string
}

func (r *replay) do(step func() error) {
	if r.err == nil {
		r.err = step()
	}
}

func (r *replay) hire(slug, family string, took time.Duration, cost float64, roles ...thread.Role) *actor {
	a := &actor{took: took, cost: cost}
	r.do(func() (err error) {
		a.Client, _, err = r.join(r.ctx, slug, thread.Grant{Family: family, Repos: []string{"northwind/*"}, Roles: roles})
		return err
	})
	return a
}

func (r *replay) open(repo, author string, options githubsim.PullOptions) *scene {
	s := &scene{replay: r}
	r.opened++
	options.Change = githubsim.Write(fmt.Sprintf("changes/%d.md", r.opened), options.Title+"\n")
	for path, content := range options.Files {
		options.Change.Files[path] = content
	}
	options.Files = nil
	r.do(func() (err error) {
		s.pull, err = r.repos[repo].As(author).OpenPull(options)
		return err
	})
	return s.announce()
}

func (r *replay) propose(c *change) *scene {
	return r.open(c.repo, c.author, githubsim.PullOptions{Title: c.title, Files: githubsim.Files{c.bug.Path: c.code}})
}

// chore opens a pull request with nothing wrong in it.
func (r *replay) chore() *scene {
	like := &changes[r.dice.IntN(len(changes))]
	return r.open(like.repo, like.author, githubsim.PullOptions{Title: chores[r.opened%len(chores)]})
}

func (s *scene) announce() *scene {
	s.do(func() error {
		t, err := s.admin.Announce(s.ctx, s.pull.URL())
		if err == nil {
			s.id = t.ID
		}
		return err
	})
	return s
}

func (s *scene) mend(c *change) *scene {
	lines := strings.Split(c.code, "\n")
	lines[c.bug.Line-1] = c.mended
	s.clock.skip(25 * time.Minute)
	s.do(func() error {
		_, err := s.pull.Push(githubsim.Write(c.bug.Path, strings.Join(lines, "\n")))
		return err
	})
	return s.announce()
}

func (s *scene) merge() { s.do(func() error { return s.pull.Merge() }) }

// turn has an actor claim a turn and then do something with it.
func (s *scene) turn(a *actor, then func(turnID string) error) *scene {
	s.do(func() error {
		turn, err := a.Claim(s.ctx, s.id, wire.ClaimRequest{})
		if err != nil {
			return err
		}
		return then(turn.ID)
	})
	return s
}

// review gives the verdict that follows from the findings and votes.
func (s *scene) review(a *actor, findings []thread.SubmittedFinding, votes ...thread.SubmittedVote) *scene {
	effort := 0.8 + 0.4*s.dice.Float64()
	said := thread.Submission{
		Stance: thread.StanceIndependent, Verdict: thread.Approve, Findings: findings, Votes: votes,
		Usage: &thread.Usage{Model: "scripted", InputTokens: int64(60_000 * effort), OutputTokens: int64(3500 * effort), CostUSD: a.cost * effort},
	}
	if len(findings) > 0 || slices.ContainsFunc(votes, func(v thread.SubmittedVote) bool { return v.Vote == thread.Confirm }) {
		said.Verdict = thread.RequestChanges
	}
	return s.turn(a, func(turnID string) error {
		s.clock.skip(time.Duration(effort * float64(a.took)))
		_, err := a.Submit(s.ctx, turnID, said)
		return err
	})
}

func (s *scene) raise(a *actor, findings ...thread.SubmittedFinding) *scene {
	return s.review(a, findings)
}

func (s *scene) vote(a *actor, votes ...thread.SubmittedVote) *scene {
	return s.review(a, nil, votes...)
}

func (s *scene) giveUp(a *actor, why wire.ReleaseRequest) *scene {
	return s.turn(a, func(turnID string) error { return a.Release(s.ctx, turnID, why) })
}

func vote(id string, choice thread.Choice, reason string) thread.SubmittedVote {
	return thread.SubmittedVote{Finding: id, Vote: choice, Reason: reason}
}
