package main

import (
	"context"
	"fmt"

	"github.com/conclave/conclave/bench/rig"
	"github.com/conclave/conclave/thread"
)

// longReview is a review of 10 or 100 findings, through every interface.
func (b *bench) longReview(ctx context.Context, s *scene, scale int) (script, error) {
	tokens, err := s.Reviewers(ctx, 2)
	if err != nil {
		return nil, err
	}
	conns, err := s.dial(ctx, tokens[0], tokens[1], rig.AdminToken)
	if err != nil {
		return nil, err
	}
	first, second, admin := conns[0], conns[1], conns[2]
	review, opened := raising(10*scale, thread.Major, "the export"), 0
	return func(w *stopwatch) {
		pull, other := rig.Pull{Index: opened}, rig.Pull{Index: opened + 1}
		opened += 2
		var turn rig.Turn
		claim := func(c *rig.Conn, p rig.Pull) func() error {
			return func() (err error) { turn, err = c.Claim(p.Thread()); return err }
		}
		w.untimed("open", func() error {
			return steps(func() error { return s.open(ctx, pull.Index, opened) }, claim(first, pull))
		})
		allocating(ctx, w, s.Conclave, "submit 100 findings", func() error { return first.Submit(turn, review) })
		w.time("claim after them", claim(second, pull))
		w.time("get their thread", get(admin, "/v1/threads/"+pull.Thread()))
		allocating(ctx, w, s.Conclave, "their console page", get(admin, "/threads/"+pull.Thread()))
		w.time("`conclave show` them", b.cli(ctx, s.Conclave, "show", s.hub.URL+pull.Path()))
		w.time("MCP `get_thread` with them", func() error { return admin.Tool("get_thread", fmt.Sprintf(`{"thread_id":%q}`, pull.Thread())) })
		w.untimed("claim", claim(first, other))
		allocating(ctx, w, s.Conclave, "MCP `submit` them", func() error {
			return first.Tool("submit", fmt.Sprintf(`{"turn_id":%q,"submission":%s}`, turn.ID, review))
		})
	}, s.SignIn(ctx, admin)
}
