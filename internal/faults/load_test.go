//go:build linux

package faults

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/conclave/conclave/internal/client"
	"github.com/conclave/conclave/internal/githubsim"
	"github.com/conclave/conclave/internal/testbed"
	"github.com/conclave/conclave/internal/wire"
	"github.com/conclave/conclave/thread"
)

// A head's first digit says what is in it, so that every verdict has a truth to be held against.
const (
	clean  = 'c'
	buggy  = 'b'
	subtle = 'd' // a bug that the lenient family denies
)

const diff = "diff --git a/cart.go b/cart.go\n--- a/cart.go\n+++ b/cart.go\n@@ -1 +1,2 @@\n package shop\n+var total = 0\n"

func deserved(head string) string {
	if head[0] == clean {
		return "success"
	}
	return "failure"
}

// write is an author, who sees to one pull request after another.
func (w *world) write(ctx context.Context, random *rand.Rand) {
	for ctx.Err() == nil {
		var err error
		if random.IntN(10) == 0 {
			_, err = w.push(w.repos[0], nil, random)
		} else {
			err = w.seeThrough(ctx, w.repos[1+random.IntN(len(w.repos)-1)], random)
		}
		if err != nil {
			w.t.Errorf("play an author: %v", err)
			return
		}
	}
}

// seeThrough pushes a few heads, some in mid-review. It closes most pull requests that have shown the right verdict,
// which has a green taken back, and a few that have not.
func (w *world) seeThrough(ctx context.Context, repo *githubsim.Repo, random *rand.Rand) (err error) {
	var pull *githubsim.Pull
	var unjudged error
	for left := 1 + random.IntN(3); left > 0; left-- {
		if pull, err = w.push(repo, pull, random); err != nil {
			return err
		}
		patience := time.Minute // so that a slow machine gets less load, not a backlog
		if left > 1 && random.IntN(2) == 0 || random.IntN(10) == 0 {
			patience = between(random, 0, 100)
		}
		waiting, cancel := context.WithTimeout(ctx, patience)
		_, unjudged = pull.WaitCheck(waiting, deserved(pull.Head()))
		cancel()
	}
	if usual := random.IntN(8) > 0; usual == (unjudged == nil) {
		return pull.Close()
	}
	return nil
}

// push gives a pull request a new head, and opens it first if it is nil.
func (w *world) push(repo *githubsim.Repo, pull *githubsim.Pull, random *rand.Rand) (*githubsim.Pull, error) {
	kind := []rune{clean, clean, buggy, subtle}[random.IntN(4)]
	next := githubsim.SyntheticPull{HeadSHA: fmt.Sprintf("%c%06x%033d", kind, w.commits.Add(1), 0), Diff: diff}
	if pull != nil {
		next.Number = pull.Number()
		_, err := repo.PutSynthetic(next)
		return pull, errors.Join(err, pull.Announce("synchronize"))
	}
	pull, err := repo.PutSynthetic(next)
	if err != nil {
		return nil, err
	}
	w.locked(func() { w.pulls = append(w.pulls, pull) })
	return pull, pull.Announce("opened")
}

// harness reviews truthfully, but now and then gives a turn back, drops it, or comes back after its lease.
type harness struct {
	*world
	family string
	api    *client.Client
	random *rand.Rand
}

func (h *harness) work(ctx context.Context) {
	for ctx.Err() == nil {
		asked := time.Now()
		turn, err := h.api.Next(ctx, wire.NextRequest{WaitSeconds: 2})
		if h.failed(ctx, err) || turn == nil {
			continue
		}
		h.note(step{turn: turn.ID, event: thread.TurnClaimed, until: turn.ExpiresAt, asked: asked})
		_, err = h.api.Diff(ctx, turn.ID)
		h.failed(ctx, err)
		for range h.random.IntN(6) {
			asked := time.Now()
			if beat, err := h.api.Heartbeat(ctx, turn.ID); !h.failed(ctx, err) {
				h.note(step{turn: turn.ID, until: beat.ExpiresAt, asked: asked})
			}
		}
		switch n := h.random.IntN(200); {
		case n == 0:
		case n < 5:
			h.end(ctx, turn, thread.Released, func() error { return h.api.Release(ctx, turn.ID, wire.ReleaseRequest{Reason: "A test."}) })
		case n == 5:
			_ = client.Sleep(ctx, lease+time.Second)
			fallthrough
		default:
			review := h.review(turn)
			h.end(ctx, turn, thread.Submitted, func() error {
				_, err := h.api.Submit(ctx, turn.ID, review)
				return err
			})
		}
	}
}

// failed reports whether there was an error, and fails the test on one that no fault explains.
func (h *harness) failed(ctx context.Context, err error) bool {
	switch code := thread.CodeOf(err); {
	case err == nil:
		return false
	case client.Transient(err):
		_ = client.Sleep(ctx, 100*time.Millisecond)
	case code != thread.TurnLost && code != thread.NotFound: // a failover can take a whole thread
		h.t.Errorf("%s was answered: %v", h.family, err)
	}
	return true
}

// end sends the same call until it has a clear answer.
func (h *harness) end(ctx context.Context, turn *wire.Turn, outcome thread.Outcome, call func() error) {
	s := step{turn: turn.ID, event: thread.TurnEnded(outcome), asked: time.Now()}
	err := call()
	unclear := client.Transient(err)
	for h.failed(ctx, err) && client.Transient(err) && ctx.Err() == nil {
		err = call()
	}
	if s.unsure = err != nil; err == nil || unclear {
		h.note(s)
	}
}

func (h *harness) review(turn *wire.Turn) thread.Submission {
	choice := thread.Fixed
	switch kind := turn.HeadSHA[0]; {
	case kind == subtle && h.family == families[0]:
		choice = thread.Deny
	case kind != clean:
		return testbed.Object(testbed.Bug("The bug of "+thread.Short(turn.HeadSHA), "cart.go", 2))
	}
	var votes []thread.SubmittedVote
	for _, id := range turn.Thread.Gate.Blocking {
		votes = append(votes, testbed.Vote(id, choice))
	}
	h.locked(func() {
		if h.approvers[turn.HeadSHA] == nil {
			h.approvers[turn.HeadSHA] = map[string]bool{}
		}
		h.approvers[turn.HeadSHA][h.family] = true
	})
	return testbed.Approve(votes...)
}
