package main

import (
	"cmp"
	"context"
	"time"

	"github.com/conclave/conclave/internal/wire"
)

// prune removes 100 or 1,000 closed threads.
func prune(ctx context.Context, s *scene, scale int) (script, error) {
	n, end := 100*scale, 0
	return func(w *stopwatch) {
		end += n
		w.untimed("open", func() error { return s.open(ctx, end-n, end) })
		w.untimed("close", func() error { return s.merge(ctx, end-n, end) })
		allocating(ctx, w, s.Conclave, "prune 1,000 threads", func() error {
			pruned, err := s.Admin.Prune(ctx, wire.PruneRequest{Before: time.Now().Add(-time.Minute).Format(time.RFC3339), Remove: true})
			if err != nil {
				return err
			}
			return cmp.Or(expect("removed", pruned.Removed, true), expect("the count of threads", pruned.Threads, n))
		})
	}, nil
}
