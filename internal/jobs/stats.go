package jobs

import (
	"context"
	"fmt"
	"time"

	"github.com/conclave/conclave/internal/store"
)

const maxCounted = 5000

// QueueStats is how far behind a queue is.
type QueueStats struct {
	Backlog int // marks that are due or wait for a retry; past a few thousand, future marks count too
	Parked  int
	Lag     time.Duration // since the oldest of the backlog was first asked for
}

// Stats reads a queue's state from the store, so every replica gives the same answer.
func Stats(ctx context.Context, s store.Store, queue string) (QueueStats, error) {
	var stats QueueStats
	now := s.Now()
	members, err := s.Range(ctx, store.Range{Index: dueIndex(queue), Before: dueBy(now.Add(time.Hour)), Limit: maxCounted})
	if err != nil {
		return stats, fmt.Errorf("read the backlog of %s: %w", queue, err)
	}
	for _, member := range members {
		if m, err := parseMark(member); err == nil && !m.asked.After(now) {
			stats.Backlog++
			stats.Lag = max(stats.Lag, now.Sub(m.asked))
		}
	}
	if stats.Backlog == maxCounted {
		if stats.Backlog, err = s.Count(ctx, dueIndex(queue)); err != nil {
			return stats, fmt.Errorf("count the backlog of %s: %w", queue, err)
		}
	}
	if stats.Parked, err = s.Count(ctx, parkedIndex(queue)); err != nil {
		return stats, fmt.Errorf("count the parked jobs of %s: %w", queue, err)
	}
	return stats, nil
}
