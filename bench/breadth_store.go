package main

import (
	"context"
	"fmt"
	"path/filepath"
)

// wholeStore is what reads all of 1,000 or 10,000 threads.
func (b *bench) wholeStore(ctx context.Context, s *scene, scale int) (script, error) {
	threads, backup := fewThreads*scale, filepath.Join(s.Dir, "backup")
	return func(w *stopwatch) {
		s.Stop()
		w.time("start on 10,000 threads", func() error { return s.Start(ctx) })
		w.add("start"+inMB, float64(s.Usage().Peak)/megabyte)
		w.time("`conclave threads`, 1,000 of them", b.cli(ctx, s.Conclave, "threads", "--limit", fmt.Sprint(threads/10)))
		allocating(ctx, w, s.Conclave, "`conclave audit verify`", b.cli(ctx, s.Conclave, "audit", "verify"))
		allocating(ctx, w, s.Conclave, "`conclave export`", b.cli(ctx, s.Conclave, "export", backup))
		w.untimed("import", func() error {
			empty, err := b.Unstarted(ctx, s.Store, s.hub.URL)
			if err == nil {
				defer empty.Close()
				w.time("`conclave import`", b.cli(ctx, empty, "import", backup))
			}
			return err
		})
	}, s.open(ctx, 0, threads)
}
