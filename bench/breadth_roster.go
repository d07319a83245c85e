package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/conclave/conclave/bench/rig"
	"github.com/conclave/conclave/internal/wire"
	"github.com/conclave/conclave/thread"
)

// roster joins, halts and revokes among 20 or 200 harnesses and as many open threads.
func roster(ctx context.Context, s *scene, scale int) (script, error) {
	n, end := 20*scale, 0
	tokens, err := s.Reviewers(ctx, n)
	return func(w *stopwatch) {
		end += n
		var token string
		var halt *thread.Halt
		slug := fmt.Sprint("newcomer-", end)
		green := func(heads int) func() bool { return func() bool { return s.hub.Green() == heads } }
		w.untimed("open", func() error { return s.open(ctx, end-n, end) })
		allocating(ctx, w, s.Conclave, "invite and join among 200 harnesses and threads", func() (err error) {
			token, err = s.Join(ctx, slug, thread.Grant{})
			return err
		})
		allocating(ctx, w, s.Conclave, "halt them", func() (err error) {
			halt, err = s.Admin.Halt(ctx, wire.HaltRequest{Reason: "The release is frozen."})
			return err
		})
		w.untimed("claim while halted", func() error {
			err := rig.Spread(ctx, s.Addr, tokens[:1], 1, func(c *rig.Conn, _ int) error {
				_, err := c.Claim(rig.Pull{Index: end - 1}.Thread())
				return err
			})
			return expect("whether the halt refused it", strings.Contains(fmt.Sprint(err), `"halted"`), true)
		})
		w.untimed("resume", func() error { return s.Admin.Resume(ctx, halt.ID) })
		w.untimed("approve", until(ctx, func() error { return s.approve(ctx, []string{tokens[0], token}, 2*n) }, green(n)))
		w.untimed("publish", func() error { return s.Settle(ctx) })
		allocating(ctx, w, s.Conclave, "revoke their approver, until none is green", until(ctx, func() error { return s.Admin.Revoke(ctx, slug) }, green(0)))
		w.untimed("close", func() error { return s.merge(ctx, end-n, end) })
	}, err
}

// idlers is the first turn after a change of the roster, which 50 or 500 idle long polls also hear of.
func idlers(ctx context.Context, s *scene, scale int) (script, error) {
	cast, err := s.Cast(ctx, thread.RoleReviewer)
	if err != nil {
		return nil, err
	}
	polls, opened := 50*scale, 0
	_, err = s.idle(ctx, 10, polls) // they end with ctx, and each pass counts them
	return func(w *stopwatch) {
		opened++
		w.untimed("open", func() error { return s.open(ctx, opened-1, opened) })
		w.untimed("idle", func() error {
			return rig.Until(ctx, "the polls wait", func() (bool, error) {
				series, err := s.Metrics(ctx)
				return series["go_goroutines"] >= float64(2*polls), err // a request that waits has two
			})
		})
		w.untimed("invite", func() error {
			_, err := s.Admin.Invite(ctx, thread.Grant{Family: "new", Repos: []string{"*/*"}})
			return err
		})
		w.time("the first `turns/next` after an invite, beside 500 idle polls", func() error {
			_, err := take(ctx, cast[0], thread.KindReview)
			return err
		})
	}, err
}
