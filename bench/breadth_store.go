package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"time"
)

// wholeStore is what reads all of 1,000 or 10,000 threads.
func (b *bench) wholeStore(ctx context.Context, s *scene, scale int) (script, error) {
	threads, backup := fewThreads*scale, filepath.Join(s.Dir, "backup")
	return func(w *stopwatch) {
		s.Stop()
		w.time("start on 10,000 threads", func() error { return s.Start(ctx) })
		w.add("start"+inMB, float64(s.Usage().Peak)/megabyte)
		w.time("`conclave threads`, 1,000 of them", b.cli(ctx, s.Conclave, "threads", "--limit", fmt.Sprint(threads/10)))
		allocating(ctx, w, s.Conclave, "catch up on 10,000 events of the feed", func() error { return s.catchUp(ctx, threads) })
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

// catchUp reads the feed's first n events, as a reader that comes back with Last-Event-ID does.
func (s *scene) catchUp(ctx context.Context, n int) error {
	ctx, cancel := context.WithTimeout(ctx, time.Minute) // a feed with too few would wait for more
	defer cancel()
	for event, err := range s.Admin.Follow(ctx, "0") {
		if n--; err != nil || event.Reset || n == 0 {
			return cmp.Or(err, expect("the feed's reset", event.Reset, false))
		}
	}
	return errors.New("the feed ended")
}
