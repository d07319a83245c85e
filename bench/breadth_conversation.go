package main

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/conclave/conclave/internal/githubsim"
	"github.com/conclave/conclave/internal/wire"
	"github.com/conclave/conclave/thread"
)

// maxInline is the server's cap on a review's inline comments. Its body takes the rest.
const maxInline = 50

// conversation is what follows a review of 10 or 100 findings on GitHub.
func conversation(ctx context.Context, s *simulated, scale int) (script, error) {
	cast, err := s.Cast(ctx, thread.RoleReviewer, thread.RoleReviewer, thread.RoleAuthor)
	if err != nil {
		return nil, err
	}
	author, n := cast[2], 10*scale
	var contested []string // all but F1, which is dismissed
	for i := 2; i <= n; i++ {
		contested = append(contested, fmt.Sprint("F", i))
	}
	return failing(func(w *stopwatch) error {
		pull, id, err := s.newPull(ctx, export(n))
		if err != nil {
			return err
		}
		w.untimed("raise", func() error {
			return cmp.Or(reviewBy(ctx, cast, raising(n, thread.Major, "the export")), s.Settle(ctx))
		})
		allocating(ctx, w, s.Conclave, "confirm 100 findings, to their 50 inline comments", until(ctx,
			func() error { return reviewBy(ctx, cast[1:], confirming) },
			func() bool { return len(pull.ReviewComments()) == min(n, maxInline) }))
		allocating(ctx, w, s.Conclave, "`/conclave dismiss` one, to its resolved conversation", until(ctx,
			func() error {
				_, err := pull.As(githubsim.Maintainer).Comment("/conclave dismiss F1 The upload is idempotent.")
				return err
			},
			func() bool {
				return slices.ContainsFunc(pull.ReviewComments(), func(c githubsim.Comment) bool { return c.Resolved })
			}))
		reply := func(findings []string) func() error {
			return func() (err error) {
				for i := 0; i < len(findings) && err == nil; i++ {
					_, err = author.Reply(ctx, id, findings[i], wire.ReplyRequest{Body: "The receiver drops a part that it already has."})
				}
				return err
			}
		}
		allocating(ctx, w, s.Conclave, "reply to one", reply(contested[:1]))
		allocating(ctx, w, s.Conclave, "reply to each of the 99", reply(contested))
		w.untimed("push", func() error {
			_, err := pull.Push(githubsim.Change{Files: export(n + 1)})
			return cmp.Or(err, s.rest(ctx))
		})
		allocating(ctx, w, s.Conclave, "record their fix", func() error {
			_, err := author.RecordFix(ctx, id, wire.FixRequest{Commit: pull.Head(), FindingIDs: contested})
			return err
		})
		t, err := s.Admin.Thread(ctx, id)
		if err != nil {
			return err
		}
		return cmp.Or(expect("F1", t.Findings[0].Status, "dismissed"),
			expect("the count of replies to the last", len(t.Findings[n-1].Replies), 1), expect("the count of fixes", len(t.Fixes), 1),
			pull.Close(), s.rest(ctx)) // or the next pass's reviewers would be offered its new head
	}), nil
}
