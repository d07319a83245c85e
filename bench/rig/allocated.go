package rig

import (
	"context"
	"errors"
	"time"
)

const idleScrapes = 8

// Allocated is the bytes that the server allocates for work and for the jobs that follow. Waiting for those reads the
// metrics, which can allocate more than the work does. So it reads seldom, and takes off what as many idle reads cost.
func (c *Conclave) Allocated(ctx context.Context, work func()) (float64, error) {
	var failed error
	read := func() (bytes, scrapes float64) {
		series, err := c.Metrics(ctx)
		failed = errors.Join(failed, err)
		return series["go_memstats_alloc_bytes_total"], float64(c.scrapes.Load())
	}
	before, first := read()
	work()
	if err := c.settle(ctx, 50*time.Millisecond); err != nil {
		return 0, err
	}
	after, last := read()
	idle := after
	for range idleScrapes {
		idle, _ = read()
	}
	each := (idle - after) / idleScrapes
	return max(after-before-(last-first)*each, each), failed // less than one read is lost in their noise
}
