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

// write is an author, who opens one pull request after another, pushes to some in mid-review and closes a few.
func (w *world) write(ctx context.Context, random *rand.Rand) {
	for ctx.Err() == nil {
		repo, heads := w.repos[random.IntN(len(w.repos))], 1+random.IntN(3)
		swept := repo != w.repos[0]
		if !swept {
			heads = 1
		}
		var pull *githubsim.Pull
		var err error
		for left := heads; left > 0 && err == nil; left-- {
			if pull, err = w.push(repo, pull, []rune{clean, clean, buggy, subtle}[random.IntN(4)]); err != nil {
				break
			}
			patience := 2 * time.Second
			if left > 1 && random.IntN(2) == 0 {
				patience = between(random, 0, 100)
			}
			waiting, cancel := context.WithTimeout(ctx, patience)
			_, _ = pull.WaitCheck(waiting, deserved(pull.Head())) // the end of the run holds it to that
			cancel()
		}
		if err == nil && swept && random.IntN(8) == 0 {
			err = pull.Close()
		}
		if err != nil {
			w.t.Errorf("play an author: %v", err)
			return
		}
	}
}

// push gives a pull request a new head, and opens it first if it is nil.
func (w *world) push(repo *githubsim.Repo, pull *githubsim.Pull, kind rune) (*githubsim.Pull, error) {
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
		for range h.random.IntN(3) {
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
